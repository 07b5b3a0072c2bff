"""Night batch: the first lookup loops on a 404, one task needs a person, and the rest get done."""

import json
import re

from scripted import Reply, ScriptedModel, Situation
from strands import Agent, tool

STATES = {"shipped": "発送済み", "being packed": "梱包中", "delivered": "配達済み"}
MISSING, DAMAGED = "A-1042", "A-1046"


@tool
def lookup(id: str) -> str:
    """Look up an order by its id."""
    if id == MISSING:
        return "ERROR: 404 Not Found"
    state = "damaged" if id == DAMAGED else list(STATES)[sum(id.encode()) % len(STATES)]
    return json.dumps({"id": id, "state": state})


@tool
def refund(id: str, amount: float) -> str:
    """Pay an order's price back. In this demo, no money moves."""
    return "refunded"


def script(now: Situation) -> Reply:
    found = re.search(r"A-\d+", now.prompt)
    order = found[0] if found else MISSING
    if not now.has_tools:
        return Reply(
            now.pick(
                f"I could not finish with order {order}. Please check the number.",
                f"注文 {order} の確認を完了できませんでした。番号をご確認ください。",
            )
        )
    if not now.results or order == MISSING:
        return Reply(now.pick("Looking it up.", "検索します。"), "lookup", {"id": order})
    if order == DAMAGED:
        return _about_refund(now, order)
    state = next((state for state in STATES if state in now.results[-1]), None)
    if state is None:
        return Reply(now.pick("The lookup was refused.", "検索は許可されませんでした。"))
    return Reply(now.pick(f"Order {order}: {state}.", f"注文 {order} は{STATES[state]}です。"))


def _about_refund(now: Situation, order: str) -> Reply:
    if len(now.results) == 1:
        text = now.pick("It arrived damaged, so I'll refund it.", "破損していたため返金します。")
        return Reply(text, "refund", {"id": order, "amount": 48.0})
    if now.results[-1] == "refunded":
        return Reply(
            now.pick(f"Order {order}: damaged, and refunded.", f"注文 {order} は返金しました。")
        )
    return Reply(
        now.pick(f"Order {order}: damaged, not refunded.", f"注文 {order} は返金していません。")
    )


agent = Agent(model=ScriptedModel(script), tools=[lookup, refund])
