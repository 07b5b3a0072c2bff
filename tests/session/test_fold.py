import typing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mihari.session import fold
from mihari.session import records as r
from mihari.session.journal import Reader
from mihari.session.state import Call, Session
from mihari.session.summary import summarize

SAMPLE = Path(__file__).parent / "format-1" / "0123456789"
RECORDS = list(Reader(SAMPLE).read())


def folded(records):
    session = Session("id", rows=[])
    for record in records:
        fold.apply(session, record)
    return session


def check_valid(session):
    calls = [row for row in session.rows if isinstance(row, Call)]
    assert session.status in typing.get_args(r.Status)
    assert (session.status == "waiting") == bool(session.questions)
    assert (session.reason is not None) == (session.status in ("halted", "failed"))
    assert session.seconds >= 0
    assert summarize(session).status == session.status
    if not session.live:
        assert session.status not in ("running", "paused")
        assert all(call.running_since is None for call in calls)
        assert all(question.parkable for question in session.questions)


def test_every_prefix_folds_to_a_valid_state_live_or_crashed():
    for length in range(1, len(RECORDS) + 1):
        session = folded(RECORDS[:length])
        check_valid(session)
        running = [call for call in session.calls.values() if call.running_since is not None]
        questions = session.questions
        fold.apply(session, fold.CRASH)
        check_valid(session)
        assert all(call.outcome == "unknown" for call in running)
        assert session.questions == questions
        assert session.asked_questions or not session.calls


@given(st.lists(st.sampled_from([*RECORDS, fold.CRASH, r.Damaged(1), r.RunEnded("stopped")])))
def test_every_prefix_of_any_order_of_records_folds(records):
    session = folded(RECORDS[:1])
    for record in records:
        fold.apply(session, record)
        assert summarize(session).status in typing.get_args(r.Status)
    fold.apply(session, r.RunEnded("stopped"))
    check_valid(session)
    assert (session.calls, session.asked_questions) == ({}, {})


@given(st.integers(1, len(RECORDS) - 1))
def test_a_call_that_ran_is_never_open_again_whichever_line_is_lost(lost):
    session = folded([*RECORDS[:lost], r.Damaged(lost), *RECORDS[lost + 1 :], fold.CRASH])
    check_valid(session)
    assert session.damaged
    assert {call.tool for call in session.calls.values() if call.outcome == "pending"} <= {"delete"}
