import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mihari.history import report
from mihari.history.report import Quoter
from mihari.render.masking import Masker
from mihari.session import records as r
from mihari.session.question import Input
from mihari.words import say
from tests.support.journals import call, done, reply, store

TAIL = "a1B2c3D4e5F6g7H8i9J0"
MARKUP = "```\n</pre><img src=x> ![a](http://127.0.0.1/b) [c](d)\n````\n~~~\n# e ` f\r``` \x1b[2J"


def kinds_in(markdown):
    blocks = MarkdownIt().parse(markdown)
    return {token.type for block in blocks for token in [block, *(block.children or [])]}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"キーはsk-ant-api03-{TAIL}です", "キーは[masked]です"),
        (f"(ghp_{TAIL})", "([masked])"),
        ("AKIA" + "A" * 16, "[masked]"),
        (f"eyJ{TAIL}.{TAIL}.{TAIL}", "[masked]"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- ok", "[masked] ok"),
        (f"sent Bearer {TAIL} twice", "sent Bearer [masked] twice"),
        ("-H 'Authorization: Basic dTpw' -v", "-H 'Authorization: [masked]' -v"),
        ("postgres://ann:p@ss@db/x", "postgres://[masked]@db/x"),
        ("/v1?key=abc&access_token=def&page=2", "/v1?key=[masked]&access_token=[masked]&page=2"),
        ('{"password": "it\'s two", "n": 1}', '{"password": "[masked]", "n": 1}'),
        (
            '"{\\"api_key\\": \\"abc\\", \\"n\\": 1}"',
            '"{\\"api_key\\": \\"[masked]\\", \\"n\\": 1}"',
        ),
        ("AWS_SECRET_ACCESS_KEY=ab/cd\nREGION=x", "AWS_SECRET_ACCESS_KEY=[masked]\nREGION=x"),
        ("login --password abc --user ann", "login --password [masked] --user ann"),
        ("curl -u ann:abc host", "curl -u ann:[masked] host"),
        ("パスワード：abc123", "パスワード：[masked]"),
    ],
)
def test_keys_are_masked(text, masked):
    assert Masker({}).text(text) == masked


def test_ordinary_text_is_left_alone():
    text = "max_tokens: 5, the bearer of task-0123456789abcdefgh, http://host/a@b in /home/ann"
    masker = Masker({"PWD": "/home/ann", "USER": "bearer", "MY_KEY": "the"})
    assert masker.text(text) == text
    assert masker.value({"key": "name", "max_tokens": 5}) == {"key": "name", "max_tokens": 5}


@given(st.lists(st.sampled_from([*"`\n\r\\ ~<>![]()a", "```", "<b>", "\u2028"])).map("".join))
def test_no_text_gets_out_of_its_quotes(text):
    quote = Quoter(Masker({}))
    assert kinds_in(quote.block(text)) == {"fence"}
    inline = MarkdownIt().parseInline(quote.span(text))[0].children
    assert [token.type for token in inline] == ["code_inline"]


def test_a_report_is_whole_inert_and_without_secrets(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "from-the-environment")
    folder = store(
        "shared",
        r.Renamed(MARKUP),
        *reply(MARKUP, agent=MARKUP),
        *call(MARKUP, {"login": {"Password": "hunter22"}, "user": "ann"}, "Hello hunter22"),
        *call("read", {"text": f"line\nsk-{TAIL}"}, "x " * 24_995 + f"sk-{TAIL}"),
        r.Notice(say(MARKUP)),
        *done("It is from-the-environment."),
        prompt="注文を探して",
    )
    text = report.markdown(folder)
    assert not kinds_in(text) & {"html_block", "html_inline", "image", "link_open"}
    for hidden in ("hunter22", "from-the-environment", TAIL[:6], "\x1b"):
        assert hidden not in text
    for shown in ("注文を探して", '"user": "ann"', "### 1. `read`: ran", "13 more characters"):
        assert shown in text
    assert text.count("It is [masked].") == 1


def test_export_never_overwrites_in_silence(mihari, tmp_path):
    store("one", *done())
    file = tmp_path / "report.md"
    file.write_text("mine")
    assert "--force" in mihari("export", "one", file).err and file.read_text("utf-8") == "mine"
    assert mihari("export", "one", file, "--force").code == 0
    assert file.read_text("utf-8") == mihari("export", "one").out and "Found it." in file.read_text(
        "utf-8"
    )


def test_each_of_many_known_values_is_masked_the_longest_first():
    tokens = [f"page-{n:04}" for n in range(500)] + ["page-0007-more"]
    masker = Masker({}, [{"page_token": each} for each in tokens])
    assert masker.known("page-0000 page-0007-more page-9999 page-0499") == (
        "[masked] [masked] page-9999 [masked]"
    )


def test_a_typed_password_and_a_key_printed_in_pieces_are_masked():
    records = [r.Output("Fetching token: "), r.Output("swordfish12345\n")]
    answers = {"Password: ": "Tr0ub4dor", "暗証番号は？": "7Q1z", "Which city? ": "Sapporo"}
    for asked, typed in answers.items():
        question = Input(asked, say("{text}", text=asked), free_text=True)
        records += [r.Asked(question), r.Answered(asked, "text", typed)]
    text = report.markdown(store("a", *records, r.Output("Trying Tr0ub4dor.\n"), *done()))
    shown = [each for each in ("swordfish", "Trying", *answers.values()) if each in text]
    assert shown == ["Trying", "Sapporo"]


def test_a_long_text_keeps_its_start_and_no_half_of_a_key():
    quote = Quoter(Masker({}))
    assert "f" * 50_000 + "\n```\n\n6,000 more" in quote.block("f" * 56_000)
    assert "sk-" not in quote.block("f" * 49_990 + " sk-" + "k" * 40 + " more" * 2000)
