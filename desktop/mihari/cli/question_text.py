"""A question as the terminal shows it: all of it, with nothing in it that a terminal obeys."""

from mihari.agents import source
from mihari.render.parts import Part
from mihari.render.question import asker, asks_itself_note, present
from mihari.session.options import AgentRef
from mihari.session.question import Approval, Question
from mihari.words import sentences, tr

_ROWS, _COLUMNS = 24, 80


def question_lines(question: Question, agent: AgentRef) -> str:
    shown = present(question, source.digest(agent))
    heading = f"{asker(agent.name, question)}: {shown.heading}"
    # What is being decided comes last, next to the prompt, and the warnings after it.
    lines = [line for part in (*shown.context, *shown.parts) for line in _lines(part)]
    rows = sum(len(line) // _COLUMNS + 1 for line in lines)
    if rows > _ROWS:
        lines.append(tr("  This is {count} lines long: scroll up to read it all.", count=rows))
    warnings = filter(None, [*shown.warnings, shown.edit_note])
    if isinstance(question, Approval) and question.asks_itself:
        lines.append(
            "  " + sentences(asks_itself_note(), tr("To be asked once, allow it by a rule."))
        )
    return "\n".join([heading, *lines, *(f"  ! {warning}" for warning in warnings)])


def _lines(part: Part) -> list[str]:
    title = f"  {part.title} ({part.note}):" if part.note else f"  {part.title}:"
    if part.kind == "value" and "\n" not in part.text:
        return [f"{title} {part.text}"]
    # The margin keeps the agent's text from passing for Mihari's own.
    return [title, *(f"    | {line}" for line in part.text.split("\n"))]
