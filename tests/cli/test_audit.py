import json

import pytest
from click.testing import CliRunner

from mihari.cli.audit import audit
from mihari.words import MihariError

MISS = {"tool": "lookup", "args": {"id": 1}, "result": "not found"}
STUCK = json.dumps({"id": "stuck", "calls": [MISS] * 9})
FINE = json.dumps({"id": 7, "calls": [{"tool": "f", "result": {"n": n}} for n in range(9)]})


@pytest.fixture
def run(tmp_path):
    def run(content, *options):
        path = tmp_path / "runs.jsonl"
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(audit, [str(path), *options], catch_exceptions=False).output

    return run


@pytest.mark.parametrize("content", [f"{STUCK}\n{FINE}", f"\ufeff{STUCK}\r\n\r\n{FINE}\r\n \r\n"])
def test_json_is_a_line_for_each_run(run, content):
    assert [json.loads(line) for line in run(content, "--json").splitlines()] == [
        {"id": "stuck", "alarm": 2, "halt": 5},
        {"id": 7, "alarm": None, "halt": None},
    ]


def test_the_report_says_where_and_why(run):
    assert run(f"{STUCK}\n{FINE}").splitlines() == [
        "stuck",
        "  Alarm at call 3: lookup failed the same way 3 times.",
        "  Halted at call 6.",
        "Runs: 2. Alarmed: 1. Halted: 1.",
    ]


def test_a_new_turn_starts_afresh(run):
    calls = [{**MISS, "turn": n // 2} for n in range(10)]
    assert "Alarmed: 0" in run(json.dumps({"id": "a", "calls": calls}))


def test_max_repeat_applies(run):
    assert "Alarmed: 0" in run(STUCK, "--max-repeat", "lookup=20")


def test_text_from_the_file_stays_text(run):
    calls = [{**MISS, "tool": "a\x07b"}] * 3
    output = run(json.dumps({"id": "\x1b]0;title\x07", "calls": calls}))
    assert "Alarmed: 1" in output
    assert not {"\x1b", "\x07"} & set(output)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "Expecting property name"),
        (b'{"id": "a"}', "missing required field `calls`"),
        (b'{"id": "a", "calls": [{"args": 1}]}', "missing required field `tool`"),
        (b'{"id": "\xff"}', "utf-8"),
    ],
)
def test_bad_input_names_the_line_and_the_cause(run, line, cause):
    with pytest.raises(MihariError, match=f"line 2: .*{cause}"):
        run(FINE.encode() + b"\n" + line)


def test_a_run_beyond_the_limit_is_refused(run, monkeypatch):
    monkeypatch.setattr("mihari.cli.audit.LONGEST_RUN", len(FINE) + 1)
    assert "Runs: 2" in run(f"{FINE}\n{FINE}\n")
    with pytest.raises(MihariError, match=r"line 2: .* limit of 100 MB"):
        run(f"{FINE}\n{FINE} \n")


def test_an_empty_file_is_not_a_clean_report(run):
    with pytest.raises(MihariError, match="holds no runs"):
        run("\n")


def test_a_missing_file_is_named(run):
    with pytest.raises(MihariError, match=r"Cannot read .*runs\.jsonl"):
        run(None)
