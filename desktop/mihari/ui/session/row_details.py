"""The whole of one row of the timeline, as the pane shows it."""

import functools
import time
from collections.abc import Callable

from msgspec import Raw

from mihari.render import display
from mihari.render.call import shell_command, text_change
from mihari.render.call_gist import diff_of
from mihari.render.context_change import differences_of, summary_of
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.arguments import is_path
from mihari.session.command_results import read_result
from mihari.session.context_changes import ContextChange
from mihari.session.messages import Message, read_message
from mihari.session.question import CodeQuestion
from mihari.session.state import Call, Ending, Row, Speech
from mihari.ui.session.detail_writer import DetailWriter, write_value
from mihari.ui.session.message_list import write_messages
from mihari.ui.session.overview import Overview
from mihari.ui.session.row_summary import answer_status, state_of, summarize_row
from mihari.ui.widgets import icons, theme
from mihari.words import tr

_MOST_LINKS = 20


def write_row(
    writer: DetailWriter, row: Row, overview: Overview, jump: Callable[[int], object]
) -> None:
    match row:
        case Call():
            _call(writer, row)
            _related(writer, row, overview, jump)
        case Ending():
            _ending(writer, row)
        case ContextChange():
            _context_change(writer, row)
        case AskedQuestion():
            _title(writer, tr("Question"), row.at, row.question.agent)
            _question(writer, row)
        case Speech():
            _title(writer, tr("Reasoning") if row.reasoning else tr("Reply"), row.at, row.agent)
            writer.heading(tr("Text"), copies=lambda: row.text)
            writer.markdown(row.text)
        case r.Prompted() | r.Told():
            _title(writer, tr("Message") if isinstance(row, r.Told) else tr("Prompt"), row.at)
            writer.heading(tr("Text"), copies=lambda: row.text)
            writer.prose(row.text)
        case r.Output():
            _title(writer, tr("Output"), row.at)
            name = tr("Standard error") if row.stderr else tr("Standard output")
            write_value(writer, name, row.text)
        case r.Notice():
            _title(writer, tr("Notice"), row.at)
            _section(writer, tr("Text"), str(row.text))
        case _:
            _title(writer, summarize_row(row).title, row.at)
            if isinstance(row, r.Alarmed | r.Halted):
                _section(writer, tr("Why"), row.why)
            if isinstance(row, r.Alarmed):
                _section(writer, tr("What the model was told"), row.guidance)


def _title(writer: DetailWriter, title: str, at: float, *facts: str, tone: str = "text") -> None:
    writer.line(title, tone, theme.font(1.15, bold=True))
    when = time.strftime(tr("%Y-%m-%d %H:%M:%S"), time.localtime(at)) if at else ""
    writer.line(" · ".join(filter(None, (*facts, when))), "muted", theme.font(0.88))


def _section(writer: DetailWriter, heading: str, text: object) -> None:
    if text:
        writer.heading(heading)
        writer.prose(str(text), heading)


def _call(writer: DetailWriter, call: Call) -> None:
    _title(writer, call.tool, call.at, call.agent, tr("Iteration {n}", n=call.iteration))
    icon, state = state_of(call)
    writer.heading(tr("Outcome"))
    writer.line(state, icon.tone, theme.font(bold=True))
    if call.has_started and call.running_since is None:
        writer.write(f" · {display.duration(call.seconds)}", "muted")
    if remark := display.remark_on(call):
        writer.write(f" · {remark}", "warning")
    if call.outcome == "unknown":
        writer.line(tr("It was interrupted, and may or may not have taken effect."))
    _section(writer, tr("Decided by"), call.by)
    _arguments(writer, call)
    if call.original_args is not None:
        write_value(writer, tr("Arguments before they were edited"), call.original_args)
    if call.has_started and read_result(call.result):
        _command_result(writer, call.result)
    elif call.result:
        heading = tr("Result") if call.has_started else tr("What the model was told")
        write_value(writer, heading, call.result)
    for image in call.end.images if call.end else ():
        writer.image(image)
    for asked in call.asked_questions:
        _question(writer, asked, in_brief=True)


def _arguments(writer: DetailWriter, call: Call) -> None:
    """A command and an edit are shown as such, and then whatever else there is."""
    rest = dict(call.args) if isinstance(call.args, dict) else {}
    paths = [value for name, value in rest.items() if is_path(name)]
    if name := shell_command(rest):
        write_value(writer, tr("Command"), rest.pop(name), as_text=True)
    elif len(paths) == 1 and (change := text_change(call.tool, rest)):
        title = tr("Content") if change.old is None else tr("Change")
        writer.heading(title, copies=lambda: change.new)
        writer.diff(diff_of(change), "change")
    else:
        write_value(writer, tr("Arguments"), call.args)
        return
    if rest:
        write_value(writer, tr("Arguments"), rest)


def _command_result(writer: DetailWriter, result: str) -> None:
    ran = read_result(result)
    assert ran
    writer.heading(tr("Result"), copies=lambda: result)
    writer.line(tr("exit {code}", code=ran.exit_code), "danger" if ran.exit_code else "text")
    for heading, text in ((tr("Output"), ran.output), (tr("Standard error"), ran.errors)):
        if text:
            write_value(writer, heading, text, as_text=True)
    if ran.others:
        write_value(writer, tr("Details"), ran.others)


def _context_change(writer: DetailWriter, change: ContextChange) -> None:
    facts = change.agent, tr("Iteration {n}", n=change.iteration)
    _title(writer, tr("The context changed"), change.at, *facts)
    writer.line(summary_of(change))
    for part in differences_of(change):
        writer.heading(part.title)
        writer.diff(part.text, part.title)
    lists = {tr("In their place"): change.replacements, tr("No longer sent"): change.dropped}
    for title, raws in lists.items():
        if raws:
            writer.heading(title)
            write_messages(writer, title, range(len(raws)), functools.partial(_message_at, raws))


def _message_at(raws: list[Raw], at: int) -> Message:
    return read_message(raws[at])


def _related(
    writer: DetailWriter, call: Call, overview: Overview, jump: Callable[[int], object]
) -> None:
    numbers = [overview.numbers[id] for id in call.related[-_MOST_LINKS:] if id in overview.numbers]
    if numbers:
        writer.heading(tr("Repeats") if call.repeat else tr("Related calls"))
    for number in numbers:
        other = overview.calls[number]
        writer.new_line()
        writer.link(
            tr("{tool}, iteration {n}", tool=display.one_line(other.tool), n=other.iteration),
            functools.partial(jump, overview.positions[number]),
        )


def _question(writer: DetailWriter, asked: AskedQuestion, *, in_brief: bool = False) -> None:
    question, answer = asked.question, asked.answer
    _section(writer, tr("Asked"), question.text)
    if isinstance(question, CodeQuestion) and question.reason is not None and not in_brief:
        write_value(writer, tr("What the agent sent"), question.reason)
    remark = asked.withdrawn or (answer.note if answer else "")
    writer.line(f"→ {answer_status(asked)}" + (f" · {remark}" if remark else ""), "muted")
    if answer and answer.value is not None and not in_brief:
        write_value(writer, tr("What the agent received"), answer.value)


def _ending(writer: DetailWriter, ending: Ending) -> None:
    record = ending.record
    status = display.status_word(record.status, record.reason)
    _title(writer, status, record.at, tone=icons.STATUS[record.status].tone)
    _section(writer, tr("Why"), record.why)
    if problem := record.problem:
        _section(writer, tr("Cause"), problem.cause)
        _section(writer, tr("What to do"), problem.advice)
        if problem.details and writer.state.get("traceback"):
            write_value(writer, tr("Traceback"), problem.details)
        elif problem.details:
            writer.new_line(10)
            writer.state_link(tr("Show the traceback"), "traceback", True)
    _section(writer, tr("Tool calls"), display.tally_line(ending.tally))
    if cut_off := display.cut_off_line(ending):
        writer.line(cut_off, "danger")
    if answer := record.answer:
        writer.heading(tr("Answer"), copies=lambda: answer)
        writer.markdown(answer)
