"""All that a person should know before answering a question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from mihari.render.call import call_parts, value_part
from mihari.render.call_gist import Gist, gist_of, output_of
from mihari.render.display import as_text, one_line, outcome_word, visible
from mihari.render.parts import Part, all_visible, single_line
from mihari.session.question import Approval, CodeQuestion, LimitQuestion, Question
from mihari.session.state import Call
from mihari.words import sentences, tr

_LONGEST_HEADING = 160
_LONGEST_RESULT = 2000


@dataclass(frozen=True)
class Presentation:
    heading: str
    warnings: list[str]
    parts: list[Part]
    """What is being decided."""
    context: list[Part]
    """What the model said, and what the tool says of itself."""
    edit_note: str = ""
    """Set if `parts` show a person's edit."""
    recent_calls: Sequence[tuple[str, str]] = ()
    """The session's last few, each in a line and with its result."""


def heading_of(question: Question) -> str:
    text = str(question.text).strip()
    if len(text) > _LONGEST_HEADING or "\n" in text or text != _without_reason(question, text):
        return tr("The agent has a question")
    return single_line(text)


def asker(name: str, question: Question) -> str:
    """The agent, and the sub-agent that asks."""
    return single_line(f"{name} › {question.agent}" if question.agent else name)


def present(question: Question, source_now: str) -> Presentation:
    """How to show a question. `source_now` is the digest of the agent's source today."""
    description = "" if isinstance(question, LimitQuestion) else question.description
    context = [
        Part("prose", title, all_visible(text.strip()))
        for title, text in (
            (tr("What the agent just said"), question.said),
            (tr("Tool description"), description),
        )
        if text.strip()
    ]
    heading, warnings = heading_of(question), _warnings(question, source_now)
    if not question.is_edited:
        return Presentation(heading, warnings, _parts(question), context)
    edited = msgspec.structs.replace(question, args=question.edit, paths={})
    note = tr("You edited this call. It runs as shown here, and the model is told.")
    return Presentation(heading, warnings, _parts(edited), context, note)


def recent_calls(calls: Iterable[Call], folder: str) -> list[tuple[str, str]]:
    shown = []
    for call in calls:
        gist, result = gist_of(call, folder), output_of(call) if call.has_started else ""
        end = gist.result if gist.name == "$" and result != call.result else ""
        end = end or ("" if call.outcome == "ok" else outcome_word(call.outcome))
        line = str(Gist(gist.name, one_line(gist.subject, 120), end))
        if len(result) > _LONGEST_RESULT:
            result = f"{result[: _LONGEST_RESULT // 2]}\n…\n{result[-_LONGEST_RESULT // 2 :]}"
        shown.append((line, visible(result.replace("\r\n", "\n").strip())))
    return shown


def asks_itself_note() -> str:
    return tr("Last time, this tool asked you its own question after it had started.")


def _without_reason(question: Question, text: str) -> str:
    """The question's text, unless that is only its payload, which fields show better."""
    reason = question.reason if isinstance(question, CodeQuestion) else None
    return "" if isinstance(reason, dict) and text == as_text(reason) else text


def _parts(question: Question) -> list[Part]:
    parts = []
    text = _without_reason(question, str(question.text).strip())
    if text and single_line(text) != heading_of(question):
        parts.append(Part("prose", tr("Question"), all_visible(text)))
    if isinstance(question, LimitQuestion):
        return parts
    if isinstance(question, Approval):
        return parts + call_parts(question)
    if question.tool:
        parts.append(value_part(tr("Tool"), question.tool))
    if question.name and question.name != question.tool:
        parts.append(value_part(tr("Interrupt"), question.name))
    return parts + call_parts(question) + _reason_parts(question, text)


def _reason_parts(question: CodeQuestion, text: str) -> list[Part]:
    reason = question.reason
    if not isinstance(reason, dict):
        is_shown = reason is None or as_text(reason).strip() == text
        return [] if is_shown else [value_part(tr("Details"), reason)]
    args = question.args if isinstance(question.args, dict) else {}
    return [
        value_part(tr("Its {name}", name=name) if name in args else name, value)
        for name, value in reason.items()
        if not (name in args and args[name] == value) and value != text
    ]


def _warnings(question: Question, source_now: str) -> list[str]:
    warnings = _approval_warnings(question) if isinstance(question, Approval) else []
    if question.source and question.source != source_now:
        warnings.append(tr("The agent's source has changed since this was asked."))
    return warnings


def _approval_warnings(question: Approval) -> list[str]:
    warnings = [single_line(str(question.why))] if question.why else []
    if question.rule:
        warnings[0] = sentences(
            warnings[0], tr("Only the rule {rule} would allow it.", rule=one_line(question.rule))
        )
    if question.is_offer:
        warnings.append(
            tr(
                "The model's provider runs this tool itself, so Mihari can't ask about each call. "
                "Your answer holds for the whole session."
            )
        )
    if question.repeat == 1:
        warnings.append(tr("This is a repeat: the agent has made the same call once already."))
    elif question.repeat:
        warnings.append(
            tr(
                "This is a repeat: the agent has made the same call {count} times already.",
                count=question.repeat,
            )
        )
    return warnings
