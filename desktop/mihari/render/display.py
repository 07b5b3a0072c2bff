"""Values as a person reads them, the same in the window and in the terminal."""

import json
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from mihari.session import records as r
from mihari.session.question import Question
from mihari.session.state import Call, Ending, Tally
from mihari.words import tr

# Controls, separators, and Unicode's Default_Ignorable_Code_Point: what takes no room, turns
# text round or drives a terminal. An emoji's own selector (U+FE0F after a sign) is let through.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u2000-\u200f\u2028-\u202f\u205f-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0e\ufeff\uffa0"
    r"\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    r"|(?<![\u203c-\u2bff\U0001f000-\U0001faff])\ufe0f"
)
# Ordinary writing: a kanji's variant, as in some names, and emoji joined into one.
_PART_OF_A_SIGN = re.compile(
    r"(?<=[\u3400-\u9fff\U00020000-\U0003ffff])[\U000e0100-\U000e011f]"
    r"|(?<=[\ufe0f\U0001f000-\U0001faff])\u200d(?=[\u2600-\u2bff\U0001f000-\U0001faff])"
)
_WIDE_CONTROLS = r"\x80-\x9f\u202a-\u202e\u2066-\u2069"
_CONTROLS = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f{_WIDE_CONTROLS}]|\r(?!\n)")
_OUTCOMES: tuple[r.Outcome, ...] = ("ok", "error", "denied", "blocked", "unknown", "cancelled")
_JSON = json.JSONEncoder(ensure_ascii=False)
SHOWN_CHARACTER = re.compile(r"<U\+[0-9A-F]{4,6}>")


def visible(text: str) -> str:
    """Spell out hidden characters, as in `<U+202E>`. Newlines and tabs stay."""
    if text.isascii() and text.isprintable():
        return text
    return _HIDDEN.sub(
        lambda found: found[0] if _PART_OF_A_SIGN.match(text, found.start()) else _spelled(found),
        text,
    )


def harmless(text: str) -> str:
    """Text for a file or a pipe: only what could drive a terminal is spelled out."""
    return _CONTROLS.sub(_spelled, text)


def harmless_json(text: str) -> str:
    """JSON with escapes for the controls that an encoder leaves in. It means the same."""
    return re.sub(f"[{_WIDE_CONTROLS}]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _spelled(found: re.Match[str]) -> str:
    return f"<U+{ord(found[0]):04X}>"


def one_line(text: str, most: int = 200) -> str:
    flat = " ".join(text[: most * 4].split())
    return visible(flat[: most - 1] + "…" if len(flat) > most or len(text) > most * 4 else flat)


def title_of(given: str, prompt: str, agent: str) -> str:
    """A session's title: the one that it was given, else its first prompt, else its agent."""
    return one_line(given) or one_line(prompt) or one_line(agent)


def as_text(value: Any, indent: int | None = None) -> str:
    """A string as it is, anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def brief_args(args: Any, most: int = 200) -> str:
    """Arguments on one line, as in `id="1042" all=true`."""
    if not isinstance(args, dict):
        return one_line(_json_start(args, most), most)
    pairs = (f"{name}={_json_start(value, most)}" for name, value in islice(args.items(), most))
    return one_line(" ".join(pairs), most)


def _json_start(value: Any, most: int) -> str:
    """At least `most` characters of a value's JSON, without encoding the rest."""
    if not isinstance(value, dict | list):
        return _JSON.encode(value[:most] if isinstance(value, str) else value)
    text = ""
    for piece in _JSON.iterencode(value):
        text += piece
        if len(text) > most:
            break
    return text


def money(cost: float | None) -> str:
    if cost is None:
        return tr("unknown")
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"


def count(number: int) -> str:
    """A number in brief, as in 812, 18k and 1.2M."""
    for size, suffix in ((1_000_000, "M"), (1000, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.{1 if number < 10 * size else 0}f}".removesuffix(".0") + suffix
    return str(number)


def roughly(figure: str, is_estimate: bool) -> str:
    """Mark a figure as an estimate, as in ~18k. A word such as "unknown" stays as it is."""
    return f"~{figure}" if is_estimate and any(map(str.isdigit, figure)) else figure


def clock(seconds: float) -> str:
    """Seconds as a clock shows them, as in 0:42 and 1:02:03."""
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 60 else clock(seconds)


def status_word(status: r.Status, reason: r.Reason | None = None) -> str:
    word = {
        "running": tr("Running"),
        "waiting": tr("Waiting"),
        "paused": tr("Paused"),
        "done": tr("Done"),
        "stopped": tr("Stopped"),
        "halted": tr("Halted"),
        "failed": tr("Failed"),
    }[status]
    if reason == "branch":
        return reason_word(reason)
    if reason in (None, "error"):
        return word
    return tr("{status} ({reason})", status=word, reason=reason_word(reason))


def status_of(status: r.Status, reason: r.Reason | None, questions: Sequence[Question]) -> str:
    """As `status_word`, and more exact where an approval waits."""
    needs_approval = status == "waiting" and any(each.kind == "approval" for each in questions)
    return tr("Needs approval") if needs_approval else status_word(status, reason)


def reason_word(reason: r.Reason | None) -> str:
    return {
        None: "",
        "loop": tr("loop"),
        "iterations": tr("iterations"),
        "tokens": tr("tokens"),
        "cost": tr("cost"),
        "time": tr("time"),
        "price": tr("no price"),
        "question": tr("needs a person"),
        "answer": tr("no answer"),
        "error": tr("error"),
        "crash": tr("crash"),
        "branch": tr("Branch point"),
    }[reason]


def outcome_word(outcome: r.Outcome) -> str:
    return {
        "pending": tr("pending"),
        "ok": tr("ran"),
        "error": tr("failed"),
        "denied": tr("denied"),
        "blocked": tr("blocked"),
        "cancelled": tr("cancelled"),
        "unknown": tr("unknown"),
    }[outcome]


def tally_line(tally: Tally) -> str:
    """What the record says, to set beside what the model says."""
    groups = [(outcome_word(outcome), tally.get(outcome)) for outcome in _OUTCOMES]
    groups.append((tr("answered by the agent's code"), tally.get("by_code")))
    groups.append((tr("asked you and got a no"), tally.get("after_no")))
    parts = [
        f"{name}: " + ", ".join(tool if n == 1 else f"{tool} ×{n}" for tool, n in counts.items())
        for name, counts in groups
        if counts
    ]
    return one_line(" · ".join(parts), 2000) or tr("No tool calls were seen")


def labelled_tally(tally: Tally) -> str:
    line = tally_line(tally)
    return tr("Tool calls: {calls}", calls=line) if tally else line


def tally_sentence(tally: Tally) -> str:
    """The same in brief, as in `21 tool calls · 1 failed`."""
    totals = {name: sum(counts.values()) for name, counts in tally.items()}
    count = sum(totals.values()) - totals.get("after_no", 0)
    if not count:
        return tr("No tool calls were seen")
    notable = [
        tr("{count} {outcome}", count=totals[outcome], outcome=outcome_word(outcome))
        for outcome in _OUTCOMES[1:]
        if totals.get(outcome)
    ]
    if after_no := totals.get("after_no"):
        notable.append(tr("{count} went on after your no", count=after_no))
    calls = tr("1 tool call") if count == 1 else tr("{count} tool calls", count=count)
    return " · ".join([calls, *notable])


def remark_on(call: Call) -> str:
    """What a reader should know beside a call's outcome; empty if nothing."""
    if call.ran_after_no:
        return tr("you said no to its question")
    if call.by_provider:
        return tr("run by the provider")
    if call.outcome == "ok" and not call.has_started:
        return tr("answered by the agent's code")
    return tr("reads as a failure") if call.reads_as_failure else ""


def cut_off_line(ending: Ending) -> str:
    """What a stop or a crash cut off; empty if nothing."""
    parts = [one_line(tool) for tool in ending.cut_off]
    if ending.reply_cut_off:
        parts.append(tr("the model's reply"))
    return tr("Cut off: {what}", what=", ".join(parts)) if parts else ""
