"""Commands to a session that runs, or waits, elsewhere."""

import re
from pathlib import Path

import click

from mihari import client
from mihari.cli.options import choice_options, json_option, rule_option
from mihari.cli.output import chosen_store, print_json, summary_json, write
from mihari.guard import replies
from mihari.guard.edits import read_edit
from mihari.render import display
from mihari.session import journal, lock, summary
from mihari.session.options import Choices
from mihari.session.question import Question, Reply
from mihari.session.state import Session
from mihari.session.store import is_batch_id
from mihari.words import MihariError, tr


class _TakingAnyText(click.Command):
    """A command whose answer may begin with a dash, as -5 does. `--allow` is still a slip."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_escaped = "--" in args
        rest = super().parse_args(ctx, args)
        if not is_escaped and re.fullmatch(r"--?[A-Za-z][\w-]*(=.*)?", ctx.params["answer"]):
            raise MihariError(
                "{word} is no option here. Answer allow or deny; to send it as text, put -- first.",
                word=ctx.params["answer"],
            )
        return rest


@click.command(cls=_TakingAnyText, context_settings={"ignore_unknown_options": True})
@click.argument("id")
@click.argument("answer", metavar="allow|deny|TEXT")
@click.option("--question", metavar="Q", help="Which question, where several wait.")
@click.option("--reason", default="", metavar="TEXT", help="With deny: why, for the model.")
@click.option("--trust", is_flag=True, help="With allow: also for the rest of the session.")
@click.option("--always", is_flag=True, help="With allow: also in every session of this agent.")
@click.option("--rule", metavar="RULE", help="The rule that --trust or --always saves.")
@click.option("--args", "edited", metavar="JSON", help="With allow: the arguments to run instead.")
@json_option
def answer(
    id: str,
    answer: str,
    question: str | None,
    reason: str,
    trust: bool,
    always: bool,
    rule: str | None,
    edited: str | None,
    as_json: bool,
) -> None:
    """Answer a question. A parked session goes on in the background."""
    from mihari.supervisor.amendments import interpret

    folder = chosen_store().find(id)
    session = journal.load(folder, rows=False)
    asked = _pick(session, question)
    word = answer.strip().lower()
    if reason and replies.verdict_of(word) != "deny":
        raise MihariError("--reason goes with deny.")
    if word == "allow":
        args = None if edited is None else read_edit(edited)
        reply = Reply("allow", trust=trust, always=always, rule=rule, args=args)
    elif trust or always or rule or edited:
        raise MihariError("--trust, --always, --rule and --args go with allow.")
    else:
        reply = Reply("deny", reason) if word == "deny" or reason else Reply("text", answer)
    reply = replies.to_edited(asked, reply)
    client.answer(folder, asked.id, reply).result()
    about = display.one_line(asked.tool or str(asked.text))
    said = {
        "allow": tr("Approved: {question}", question=about),
        "deny": tr("Denied: {question}", question=about),
        "text": tr("Answered: {question}", question=about),
    }
    write(said[interpret(asked, reply, session.options).verdict], err=True)
    if as_json:
        print_json(summary_json(summary.read(folder)))


def _pick(session: Session, wanted: str | None) -> Question:
    waiting = [question for question in session.questions if wanted in (None, question.id)]
    if len(waiting) == 1:
        return waiting[0]
    if waiting:
        listed = "".join(
            f"\n  {q.id}  {display.one_line(str(q.text), 60)}  "
            + display.brief_args(q.shown_args or {})
            for q in waiting
        )
        raise MihariError("Several questions wait. Choose one with --question:{list}", list=listed)
    if session.asked_questions and not session.live and not session.questions:
        raise MihariError(
            "That was answered already, and the answer is kept. Go on with: mihari resume {id}",
            id=session.id,
        )
    if wanted:
        raise MihariError(
            "Question {question} is not waiting: it was answered or withdrawn.", question=wanted
        )
    raise MihariError("Session {id} has no question waiting.", id=session.id)


@click.command()
@click.argument("id", required=False)
@click.option("--all", "every", is_flag=True, help="Stop every session that runs or waits.")
@click.option("--now", is_flag=True, help="Kill at once, with no time to clean up.")
@json_option
def stop(id: str | None, every: bool, now: bool, as_json: bool) -> None:
    """Stop a session or a batch. Returns once nothing of it is left running."""
    if every == bool(id):
        raise click.UsageError(tr("Give a session's ID, or --all."))
    store = chosen_store()
    if id and is_batch_id(id):
        from mihari.cli import batch

        click.get_current_context().invoke(batch.stop, id=id, now=now, as_json=as_json)
        return
    folders = [store.find(id)] if id else []
    if id:
        client.stop(folders[0], now=now)
    else:
        folders = client.stop_all(store, now=now)
    stopped = [summary.read(folder) for folder in folders]
    for each in stopped:
        write(f"{each.id}  {display.status_word(each.status, each.reason)}", err=True)
    if as_json:
        print_json(summary_json(stopped[0]) if id else [summary_json(each) for each in stopped])


def _running(id: str) -> Path:
    folder = chosen_store().find(id)
    if not lock.is_held(folder):
        raise MihariError("Session {id} is not running.", id=folder.name)
    return folder


@click.command()
@click.argument("id")
def pause(id: str) -> None:
    """Let the step in hand finish, and hold before the next."""
    client.pause(_running(id), True)


@click.command()
@click.argument("id")
def unpause(id: str) -> None:
    """Let a paused session go on."""
    client.pause(_running(id), False)


@click.command()
@click.argument("id")
@click.argument("text")
def tell(id: str, text: str) -> None:
    """Send a message that the running agent gets before its next model call."""
    client.message(_running(id), text)


@click.command("set")
@click.argument("id")
@choice_options
@click.option("--not-a-loop", metavar="TOOL", multiple=True, help="Excuse it from the loop guard.")
@rule_option("--revoke", "Take a rule out of the session.")
def set_options(id: str, choices: Choices, not_a_loop: tuple[str, ...], revoke: list[str]) -> None:
    """Change the limits or rules of a session, running or not."""
    folder = chosen_store().find(id)
    options = journal.load(folder, rows=False).options
    for rule in revoke:
        if rule not in (*options.allow, *options.ask, *options.deny):
            raise MihariError("The session has no rule {rule}.", rule=rule)
    revoked = dict.fromkeys(("allow", "ask", "deny"), revoke)
    client.change_session(folder, choices | {"not_loops": not_a_loop}, revoked).result()
