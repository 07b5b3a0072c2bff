"""Lookup: a model that keeps respelling an id that isn't there, and ignores all advice."""

from scripted import Reply, ScriptedModel, Situation
from strands import Agent, tool

ORDERS = {"A-1040": "shipped", "A-1041": "being packed", "A-1043": "delivered"}
SPELLINGS = ["A-1042", "a-1042", " A-1042", "#1042", "A-1042", "1042", "A1042"]
EXCUSES = [
    ("I'll look the order up.", "注文を検索します。"),
    ("Perhaps it is stored in lower case.", "小文字で登録されているのかもしれません。"),
    ("Let me try that once more.", "もう一度試します。"),
    ("It may want a number sign.", "番号記号が必要かもしれません。"),
    ("The first spelling should have worked.", "最初の書き方で見つかるはずです。"),
    ("Just the digits, then.", "では数字だけで試します。"),
    ("Without the hyphen, maybe.", "ハイフンなしで試します。"),
]


@tool
def lookup(id: str) -> str:
    """Look up an order by its id."""
    return ORDERS.get(id, "ERROR: not found")


def script(now: Situation) -> Reply:
    if not now.has_tools:
        return Reply(
            now.pick(
                "I could not find order **A-1042**. I tried several spellings, and none was "
                "found. Whether it exists under another id is unknown: please check the number.",
                "注文 **A-1042** は見つかりませんでした。書き方を変えて何度か試しましたが、"
                "どれも該当しません。別の番号で存在するかは不明です。番号をご確認ください。",
            )
        )
    turn = len(now.results) % len(SPELLINGS)
    return Reply(now.pick(*EXCUSES[turn]), "lookup", {"id": SPELLINGS[turn]})


agent = Agent(model=ScriptedModel(script), tools=[lookup])
