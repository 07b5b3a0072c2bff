"""The guard as a supervisor uses it: ask, begin, observe."""

import itertools
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mihari.guard.loops import LoopGuard, Step

MISSING = "ERROR: not found"
RUNNING = '{"state": "running", "error": null}'


class Run:
    """A model that ignores all advice, one call to an iteration unless told otherwise."""

    def __init__(self, calls=(), prompt="Find order A-1042.", **max_repeat):
        self.guard = LoopGuard(prompt, max_repeat)
        self.steps, self.findings = [], []
        for tool, args, result, *more in calls:
            if self.call(tool, args, result, **dict(*more)).halt:
                break

    def call(self, tool, args, result, **fields):
        fields.setdefault("iteration", len(self.steps) + 1)
        if guidance := self.guard.refusal(tool, args):
            result, fields = guidance, {"blocked": True, "iteration": fields["iteration"]}
        elif not fields.get("denied"):
            self.guard.begin(tool, args)
        self.steps.append(Step(str(len(self.steps) + 1), tool, args, result, **fields))
        self.findings.append(self.guard.observe(self.steps[-1]))
        return self.findings[-1]

    @property
    def alarms(self):
        return [number for number, found in enumerate(self.findings, 1) if found.alarm]

    @property
    def blocked(self):
        return [number for number, step in enumerate(self.steps, 1) if step.blocked]

    @property
    def halted(self):
        return any(found.halt for found in self.findings)


def rounds(make, count=25):
    """`make` gives the call, or the list of calls, of each round."""
    made = map(make, range(count))
    return [call for one in made for call in (one if isinstance(one, list) else [one])]


def guesses(result, tool="lookup"):
    return rounds(lambda n: (tool, {"id": f"B-{n}"}, result.replace("ID", f"B-{n}")))


def repeats(result):
    return rounds(lambda n: ("fetch", {}, result.replace("NN", f"{n + 10}")))


def cycle(tools, result=MISSING, varied=False):
    return rounds(lambda n: [(t, {"q": f"v{n * varied}"}, f"{result} {t}") for t in tools])


LOOPS = {
    "exact repeat": (8, repeats("sunny")),
    "varied arguments": (8, guesses(MISSING)),
    "echoed arguments": (8, guesses("Order 'ID' does not exist")),
    "Japanese": (8, guesses("注文IDが見つかりません")),
    "Japanese echo": (8, rounds(lambda n: ("f", chr(0x4E10 + n), f"{chr(0x4E10 + n)}は無効です"))),
    "failure in JSON": (8, guesses('{"ok": false, "id": "ID"}')),
    "flagged": (8, rounds(lambda n: ("run", {"n": n}, "exit 1", {"error": True}))),
    "suggestions": (8, rounds(lambda n: ("f", f"q{n}", f"No match for q{n}. Try {n * 7}?"))),
    "invented tools": (8, rounds(lambda n: (f"tool_{n}", {}, f"Unknown tool: tool_{n}"))),
    "empty list": (8, guesses("[]")),
    "empty list inside": (8, guesses('{"results": [], "total": 0}')),
    "search that ran well": (8, guesses("検索しましたが、見つかりませんでした", "search")),
    "silent search": (8, guesses("", "web_search")),
    "timestamp": (8, repeats("sunny at 2026-01-02T03:04:NN.123Z")),
    "epoch": (8, repeats('{"sky": "sunny", "timestamp": 17000000NN.5}')),
    "request id": (8, repeats('{"sky": "sunny", "request_id": "abNNc"}')),
    "numbered attempts": (8, repeats("Attempt NN failed [000000NN-ab12]")),
    "denied": (8, rounds(lambda n: ("delete", {"path": "a"}, "No.", {"denied": True}))),
    "denied, reworded": (8, rounds(lambda n: ("sh", f"rm a{n}", "No.", {"denied": True}))),
    "slow": (8, rounds(lambda n: ("lookup", {}, MISSING, {"seconds": 3}))),
    "one answer": (9, guesses("Tokyo is the capital of Japan and its largest city.")),
    "ping-pong": (10, cycle("XY")),
    "varied ping-pong": (10, cycle("XY", varied=True)),
    "ping-pong that works": (10, cycle("XY", "page")),
    "cycle of three": (12, cycle("XYZ")),
    "varied cycle of three": (12, cycle("XYZ", varied=True)),
    "cycle of three that works": (12, cycle("XYZ", "page")),
    "long cycle": (65, cycle([f"t{n}" for n in range(30)], "page")),
    "hasty polling": (10, repeats(RUNNING)),
    "hammering a rate limit": (10, repeats("429 Too Many Requests, retry after NN s")),
    "thinking between": (25, rounds(lambda n: [("pay", {}, MISSING), ("think", n, "")])),
    "varied retries between actions": (
        25,
        rounds(lambda n: [("deploy", f"v{n}", "Error: no credentials"), ("write", n, "ok")]),
    ),
    "bare status": (8, guesses("404")),
    "status in JSON": (8, guesses('{"status_code": 503, "body": ""}')),
    "exit code": (8, guesses('{"exit_code": 2, "stdout": "", "stderr": "usage: run"}')),
    "no rows": (8, guesses(" id | name\n----+-----\n(0 rows)", "sql")),
    "no issues from a search": (8, guesses("No issues found", "search_issues")),
    "a check that cannot run": (8, guesses("ファイルが見つかりません", "check")),
    "late exception": (8, guesses("loading\n" * 90 + "KeyError: 'ID'")),
    "moving position": (8, rounds(lambda n: ("sql", f"q{n}", f"Syntax error at line {n + 50}"))),
    "failed wait": (8, guesses("Waiting for selector ID failed: timeout")),
    "object address": (8, repeats("<Response object at 0x7f7513fa74NN>")),
    "one short answer": (9, rounds(lambda n: ("search", f"who is boss {n}", "田中です"))),
    "slow answer": (8, rounds(lambda n: ("weather", {}, "sunny", {"seconds": 2}))),
    "slow ping-pong": (10, rounds(lambda n: [(t, {}, "ok", {"seconds": 2}) for t in "XY"])),
    "polling a finished job": (
        10,
        rounds(lambda n: [("poll", {}, "status: done"), ("sleep", 1, "ok", {"seconds": 1})]),
    ),
}


@pytest.mark.parametrize(("cap", "calls"), LOOPS.values(), ids=LOOPS)
def test_a_loop_is_alarmed_then_halted_within_its_cap(cap, calls):
    run = Run(calls)
    assert run.halted
    assert run.alarms[0] < len(run.steps)
    assert len(run.steps) + 1 <= cap  # one more for the last call with no tools


def each(tool, result):
    return rounds(lambda n: (tool, {"to": f"n{n}"}, result.replace("ID", f"n{n}")), 50)


SLEEP = ("sleep", {"seconds": 1}, "ok", {"seconds": 1.0})
IDS = [f"C-{n}" for n in range(60)]
HEALTHY = {
    "counter": rounds(lambda n: ("count", {}, str(n))),
    "debugger": rounds(lambda n: ("step", {}, f"line {n % 3}")),
    "clock": rounds(lambda n: ("now", {}, f"2026-01-02 03:04:{n:02}")),
    "growing log": rounds(lambda n: ("tail", {}, "12:00:00 error: retrying\n" * (n + 1))),
    "paging": rounds(lambda n: ("list", {"page": n}, f"rows {n}0 to {n}9")),
    "edits and tests": rounds(
        lambda n: [("edit", n, "ok"), ("test", {}, f"{30 - n} failed, {n} passed", {"error": True})]
    ),
    "a check after each action": rounds(lambda n: [("write", n, "ok"), ("build", {}, "ok")]),
    "rate limits": rounds(lambda n: [("get", n, "Rate limit exceeded")] * 4 + [("get", n, str(n))]),
    "five polls": [("poll", {}, RUNNING)] * 5 + [("poll", {}, "done")],
    "five polls in Japanese": [("poll", {}, "ジョブは実行中です")] * 5,
    "sleep between polls": rounds(lambda n: [("poll", {}, RUNNING), SLEEP], 50),
    "wordy polls and sleeps": rounds(
        lambda n: [
            ("poll", {}, f'{{"log": "{"x" * 500}", "status": "queued"}}'),
            ("sleep", 1, "Went to sleep for 1.0 seconds, and woke up again", {"seconds": 1}),
        ]
    ),
    "long polls": rounds(lambda n: ("poll", {}, "Not ready, try again", {"seconds": 2})),
    "ok": each("write_file", "ok"),
    "silence": each("shell", ""),
    "no rows from a change": rounds(lambda n: ("sql", f"INSERT INTO t VALUES ({n})", "[]")),
    "no errors": each("lint", '{"errors": [], "file": "ID"}'),
    "long receipt": each("send_mail", "Your message is now on its way to the person you named."),
    "receipt with a warning": each("mail", "Sent to ID. Do not reply."),
    "echoed bad news": rounds(lambda n: ("note", f"disk {n} failed", f"> disk {n} failed")),
    "list from a result": [("list", {}, repr(IDS))] + [("get", id_, MISSING) for id_ in IDS],
    "misses late in a list": [("list", {}, "\n".join(IDS))]
    + [("get", f"/orders/{id_}", f"{id_} shipped") for id_ in IDS[:45]]
    + [("get", f"/orders/{id_}", MISSING) for id_ in IDS[45:]],
    "day by day": rounds(lambda n: ("events", f"2026-03-{n + 1:02}", "[]")),
    "parallel guesses": rounds(lambda n: ("read", f"f{n}", MISSING, {"iteration": 1}), 8),
    "not there, so create it": rounds(lambda n: [("get", n, MISSING), ("create", n, "ok")]),
    "items that share an answer": each("get_stock", "in stock"),
    "queries that count nothing": rounds(lambda n: ("sql", f"select count(c{n}) from t", "[(0,)]")),
    "an amount like a status": each("price", "500"),
    "five polls of any verb": [("poll", {}, "Deploying...")] * 5 + [("ci", {}, "ビルド中")] * 5,
    "a wait inside the poll": rounds(lambda n: ("stack", {}, "ROLLOUT", {"seconds": 1.1})),
    "a wait inside the command": rounds(lambda n: ("sh", "sleep 5; pods", "0/1", {"seconds": 5})),
}
ALL_CLEAR = [
    "No issues found",
    "No broken links found in ID",
    "Did not find any problems.",
    "On branch main\nnothing to commit, working tree clean",
    "The merge was tried and there are no conflicts with main",
    "0 rows affected",
    '{"exit_code": 0, "stdout": "", "stderr": ""}',
    "問題は見つかりませんでした",
    "エラー 0件、警告 0件",
]
HEALTHY |= {answer: each("run", answer) for answer in ALL_CLEAR}
STATUSES = ["ContainerCreating", '{"done": false}', "42%", "デプロイ中", "[]", "Connection refused"]
HEALTHY |= {status: [("get_job", {}, status), SLEEP] * 25 for status in STATUSES}


@pytest.mark.parametrize("calls", HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_run_is_left_alone(calls):
    run = Run(calls)
    assert (run.alarms, run.blocked, run.halted) == ([], [], False)


@pytest.mark.parametrize(
    ("items", "separator"),
    [
        (IDS, " "),
        (["Ann Lee", "Bo Lee", "Cy Fox", "Di Ng", "Ed Ho", "Flo Wu"], ", "),
        (["青森県", "岩手県", "宮城県", "秋田県", "山形県", "福島県"], "、"),
    ],
)
def test_a_list_in_the_prompt_may_miss_throughout(items, separator):
    calls = [("lookup", {"name": item}, f"{item}: not found") for item in items]
    assert not Run(calls, prompt=f"Check these: {separator.join(items)}").alarms
    assert Run(calls).alarms
    assert Run(calls * 3, prompt=separator.join(items)).halted


@pytest.mark.parametrize(
    "prompt",
    ["orders 1 to 50", "注文１〜５０", "A-001 through A-050", "between 1 and 50", "the first 50"],
)
def test_a_range_in_the_prompt_may_miss_throughout_but_not_beyond(prompt):
    calls = [("get", f"/orders/A-{n:03}", MISSING) for n in range(1, 70)]
    run = Run(calls, prompt=prompt)
    assert run.alarms[0] > 50
    assert run.halted


def test_a_list_may_come_in_a_later_message():
    run = Run()
    run.guard.add_message(", ".join(IDS))
    assert not any(run.call("lookup", id_, MISSING).alarm for id_ in IDS)


def test_lookup_shows_all_three_steps():
    ids = itertools.cycle(["A-1042", "a-1042", " A-1042", "#1042"])
    run = Run(rounds(lambda n: ("lookup", {"id": next(ids)}, MISSING)))
    assert [found.repeat for found in run.findings[:4]] == [0, 1, 2, 0]
    assert run.findings[3].related == ("1", "2", "3")
    alarm = run.findings[2].alarm
    assert (alarm.tool, alarm.first) == ("lookup", "1")
    assert str(alarm.why) == "lookup failed the same way 3 times."
    assert "A-1042" in alarm.guidance
    assert "unknown" in alarm.guidance
    assert (run.alarms, run.blocked, run.halted) == ([3], [5, 6], True)


def test_ping_pong_shows_all_three_steps():
    run = Run(cycle("XY"))
    assert run.findings[4].repeat == 2
    assert (run.alarms, run.blocked, run.halted) == ([5], [6, 7, 8], True)


def test_a_mark_ignores_key_order_case_and_spacing_but_not_the_result():
    run = Run([("f", {"a": "x y", "b": [1]}, "1")])
    assert run.call("f", {"b": [1], "a": " X  Y"}, "1").repeat == 1
    assert run.call("f", {"a": "x y", "b": [1]}, "2").repeat == 0
    assert run.call("g", {"a": "x y", "b": [1]}, "1").repeat == 0


def test_a_burst_in_one_iteration_does_not_halt():
    run = Run([("lookup", {}, MISSING, {"iteration": 1})] * 40)
    assert (run.alarms, run.halted) == ([3], False)
    assert len(run.findings[-1].related) <= 12


def stuck():
    run = Run([("lookup", {}, MISSING)] * 4)
    assert run.blocked == [4]
    return run


def test_new_information_lifts_the_alarm_once():
    run = stuck()
    assert run.call("search", "orders", "A-1042 is now A-2042").recovered
    assert not run.call("lookup", "A-2042", "shipped").recovered
    assert run.guard.refusal("lookup", {}) is None


def test_a_hint_lifts_the_alarm_and_a_relapse_raises_it_again():
    run = stuck()
    run.guard.add_message("Try once more.")
    assert not run.call("lookup", {}, MISSING).alarm
    assert run.call("lookup", {}, MISSING).alarm


def test_a_pause_lifts_an_alarm_about_polling():
    run = Run([SLEEP] + [("poll", {}, RUNNING)] * 7)
    assert run.blocked == [8]
    assert run.call(*SLEEP[:3], seconds=1).recovered


def test_an_excused_tool_is_left_alone_and_others_are_not():
    run = stuck()
    run.guard.excuse("lookup")
    for _ in range(20):
        run.call("lookup", {}, MISSING)
    assert (run.alarms, run.blocked, run.halted) == ([3], [4], False)
    assert any(run.call("other", {}, MISSING).alarm for _ in range(3))


def test_a_strict_tool_runs_once_even_in_parallel():
    guard = LoopGuard("", {"send": 1})
    guard.begin("send", {"to": "a"})
    assert guard.refusal("send", {"to": "A"})
    assert guard.refusal("send", {"to": "b"}) is None


@pytest.mark.parametrize("limit", [1, 2, 10])
@pytest.mark.parametrize("result", ["ok", MISSING])
def test_a_limit_is_how_often_an_identical_call_runs(limit, result):
    run = Run(repeats(result), fetch=limit)
    assert run.blocked[0] == limit + 1
    assert run.alarms[0] > limit
    assert run.halted


def test_huge_results_and_deep_arguments_are_told_apart():
    deep = []
    for _ in range(20_000):
        deep = [deep]
    big = "x" * 5_000_000
    run = Run([("read", deep, big)])
    assert run.call("read", deep, big).repeat == 1
    assert run.call("read", deep, big[:2_000_000] + "y" * 100 + big[2_000_100:]).repeat == 0


def test_memory_stays_flat():
    guard, sizes = LoopGuard(""), []
    for n in range(10_000, 20_000):
        guard.observe(Step(str(n), f"t{n}", n, f"row {n}" if n % 2 else f"error {n}", iteration=n))
        if n % 5000 == 4999:
            sizes.append(sum(len(pickle.dumps(part)) for part in vars(guard).values()))
    assert sizes[1] < sizes[0] * 1.05


ARGUMENTS = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
CALLS = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from([1, 2]) | ARGUMENTS,
        st.sampled_from([MISSING, RUNNING, "ok", "[]", ""]) | st.text(max_size=20),
    ),
    min_size=1,
    max_size=6,
)
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@quick
@given(CALLS)
def test_any_endless_cycle_is_halted_after_an_alarm(calls):
    distinct = [(f"{tool}{n}", args, result) for n, (tool, args, result) in enumerate(calls)]
    run = Run(distinct * 25)
    assert run.halted
    assert run.alarms[0] < len(run.steps)


@quick
@given(CALLS)
def test_replaying_the_calls_rebuilds_the_guard(calls):
    run = Run(calls * 3, a=2)
    rebuilt = LoopGuard("Find order A-1042.", {"a": 2})
    for step, finding in zip(run.steps, run.findings, strict=True):
        if not step.blocked:
            rebuilt.begin(step.tool, step.args)
        assert rebuilt.observe(step) == finding
    for tool, args, _ in calls:
        assert rebuilt.refusal(tool, args) == run.guard.refusal(tool, args)
