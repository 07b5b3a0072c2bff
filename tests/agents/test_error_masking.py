from hypothesis import given
from hypothesis import strategies as st

from mihari.agents.error_masking import Secrets

KEY = "s3cr3t-of-the-team"
TEXT = f"sent {KEY}, was refused: {KEY} is s"
secrets = Secrets([], [KEY, "sent"])


@given(st.lists(st.integers(0, len(TEXT))))
def test_a_key_is_hidden_however_a_stream_is_divided(cuts):
    cuts, shown, held = sorted(cuts), "", ""
    for start, end in zip([0, *cuts], [*cuts, len(TEXT)], strict=True):
        text, held = secrets.split(held + TEXT[start:end])
        shown += text
    assert shown + secrets.hidden_in(held) == "sent [masked], was refused: [masked] is s"


def test_a_key_that_was_cut_short_is_hidden():
    assert secrets.hidden_in(f"Refused: {KEY[:-1]}") == "Refused: [masked]"
