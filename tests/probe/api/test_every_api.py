"""Each API through its official client: whole and streamed, sync and async."""

import json
import subprocess
import sys

import pytest

from mihari.supervisor import to_model
from tests.probe.conftest import PLAIN_TOOLS
from tests.support.agent_path.plain_loops import LOOPS
from tests.support.mock_providers import call

pytestmark = pytest.mark.parametrize("api", LOOPS)

MODES = 4
SCRIPT = """
from plain_loops import {api}
for stream in (False, True):
    for is_async in (False, True):
        print({api}(None, [delete], stream, is_async)(*{prompts}))
"""


def script(mihari, api, *prompts):
    code = SCRIPT.format(api=api, prompts=prompts)
    return mihari.agent(code, prelude=PLAIN_TOOLS).removesuffix(":agent")


def test_with_everything_allowed_nothing_changes(mihari, mock, api):
    file = script(mihari, api, "行って")
    replies = [["Let me see. ", call("delete", path="a"), call("delete", path="b")], "Done."]
    mock.play(replies * MODES)
    alone = subprocess.run([sys.executable, file], capture_output=True, text=True, check=True)
    sent_alone = [each.content for each in mock.requests]
    mock.start_again(replies * MODES)

    assert mihari("run", file, "--allow", "*").out == alone.stdout
    assert [each.content for each in mock.requests] == sent_alone
    session = mihari.finished()
    assert session.outcomes == [("delete", "ok")] * 2 * MODES
    assert (session.json["tokens"], session.json["estimated"]) == (2200 * MODES, False)
    assert (session.json["cost"] is None) == (api == "Ollama")
    for number in (1, 2, len(sent_alone)):
        shown = mihari("show", session.json["id"], "--request", number, "--json")
        assert shown.json == json.loads(sent_alone[number - 1])


def test_the_model_hears_of_refusals_that_the_program_never_sees(mihari, mock, api):
    some = [call("delete", path="keys"), call("delete", path="a"), call("delete", path="keys/2")]
    replies = [["First. ", call("delete", path="keys")], ["Second. ", *some]]
    replies += [["Again. ", call("delete", path="keys/3")], "Done.", "Bye."]
    mock.play(replies * MODES)
    rules = "--allow", "*", "--deny", "*(path=keys)"
    done = mihari("run", script(mihari, api, "Go", "Thanks"), *rules)

    assert (done.out, mock.refusals) == ("Bye.\n" * MODES, []), done.err
    assert mihari.effects == ["delete a"] * MODES
    for last in mock.requests[len(replies) - 1 :: len(replies)]:
        refused = [to_model.DENIED_BY_RULE in each for each in last.results]
        assert refused == [True, True, False, True, True]
        said = [text for turn in last.turns for text in turn.texts]
        assert said == ["Go", "First. ", "Second. ", "Again. ", "Done.", "Thanks"]
