import pytest

from mihari.history.search import Index, Query, search
from mihari.session import records as r
from mihari.session.store import Store
from mihari.session.writer import Writer
from mihari.supervisor import control
from tests.support.journals import call, done, store


@pytest.fixture(autouse=True)
def sessions(isolated):
    store(
        "orders",
        *call("look_up", {"where": [{"path": "C:\\Temp\\ｶﾞｲﾄﾞ.txt"}], "id": 1042}, "a result"),
        *call("refund", {}, "Too late", "error"),
        *call("refund", {}, "Too late", "error", ended={"repeat": 1}),
        *done("Straße"),
        prompt="注文１０４３を探して",
    )
    filler = [each for n in range(400) for each in call("count", {"n": n})]
    store("long", *filler, r.Told("the very end"), r.RunEnded("stopped"), name="Counter")
    control.rename(Store().root / "long", "Nightly Tally")
    (Store().root / "empty").mkdir()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (Query("注文1043"), ["orders"]),
        (Query("ガイド　ＬＯＯＫ_up"), ["orders"]),
        (Query("c:\\temp 1042 STRASSE"), ["orders"]),
        (Query("nightly very"), ["long"]),
        (Query("nightly 1042"), []),
        (Query("outcome"), []),
        (Query(statuses=("done", "stopped")), ["long", "orders"]),
        (Query("end", agent="COUNT"), ["long"]),
        (Query("end", statuses=("done",)), []),
        (Query(), ["long", "orders", "empty"]),
    ],
)
def test_search(query, expected):
    assert [each.id for each in search(Store(), query)] == expected


def test_an_index_takes_in_what_is_added():
    index = Index(Store())
    assert not any(index.scan(Store().summaries(), Query("afterthought")))
    with Writer(Store().root / "long") as writer:
        writer.append(r.Told("An afterthought"))
    found = index.scan(Store().summaries(), Query("afterthought very"))
    assert [each.id for each in found if each] == ["long"]


def test_the_command_line_searches_sifts_and_renames(mihari):
    assert mihari("rename", "ord", "Refund  case", "--json").json["title"] == "Refund case"
    listed = mihari("list", "CASE", "--status", "done", "--agent", "orders", "--json")
    assert [each["id"] for each in listed.json] == ["orders"]
    assert "No session matches" in mihari("list", "case", "--status", "failed").err
    assert mihari("show", "ord", "--only", "errors", "--json").outcomes == [("refund", "error")] * 2
    assert mihari("show", "ord", "--only", "repeats").out.count("refund  ") == 1
    found = mihari("show", "ord", "--find", "ガイド").out
    assert "look_up" in found and "refund" not in found
