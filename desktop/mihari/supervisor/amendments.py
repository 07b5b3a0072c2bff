"""What a person may write into a session, whether or not it is running.

A live run then has its waiting asks decided again, which is how an answer reaches the agent.
"""

import msgspec

from mihari.agents import remembered
from mihari.guard import budgets, replies
from mihari.guard.limits import checked
from mihari.guard.rules import offered_rule, parse_rule
from mihari.session import records as r
from mihari.session.options import Options, without
from mihari.session.question import Approval, Interrupt, LimitQuestion, Question, Reply
from mihari.session.state import Session
from mihari.session.writer import Writer
from mihari.supervisor import inbox_review, langchain_review
from mihari.supervisor.commands import Answer, Change, Edit, Rename
from mihari.words import MihariError


def amend(writer: Writer, command: Answer | Edit | Change | Rename) -> None:
    match command:
        case Answer():
            _answer(writer, command)
        case Edit(id, args):
            question = msgspec.structs.replace(_waiting(writer.session, id), edit=args)
            writer.append(r.Asked(question), sync=True)
        case Rename(title):
            writer.append(r.Renamed(" ".join(title.split())))
        case Change(choices, revoke):
            options = without(writer.session.options, revoke).updated(checked(choices))
            if options != writer.session.options:
                writer.append(r.Configured(options), sync=True)


def interpret(question: Question, reply: Reply, options: Options) -> r.Answered:
    """What a reply means for this question."""
    if isinstance(question, Interrupt) and "inbox" in question.choices:
        return inbox_review.interpret(question, reply)
    if isinstance(question, Interrupt) and question.choices:
        return langchain_review.interpret(question, reply)
    return replies.interpret(question, reply, options)


def _waiting(session: Session, id: str) -> Question:
    asking = session.asked_questions.get(id)
    if asking is None or not asking.is_open:
        raise MihariError(
            "Question {question} is not waiting: it was answered or withdrawn.", question=id
        )
    return asking.question


def _answer(writer: Writer, command: Answer) -> None:
    session = writer.session
    question, reply = _waiting(session, command.question), command.reply
    answered = interpret(question, reply, session.options)
    rule = None
    if isinstance(question, Approval) and answered.verdict == "allow":
        trusts = reply.trust or reply.always or replies.means_trust(reply.text)
        suggested = offered_rule(msgspec.structs.replace(question, edit=reply.args))
        if wanted := reply.rule or (trusts and suggested):
            rule = parse_rule(wanted).text
    if rule and reply.always:
        remembered.change(session.agent.spec, add={"allow": [rule]})
    if isinstance(question, LimitQuestion) and answered.verdict == "allow":
        answered = _raise_limit(writer, question, answered, always=reply.always)
    writer.append(answered, sync=True)
    if rule and not reply.always:
        amend(writer, Change({"allow": [rule]}))


def _raise_limit(
    writer: Writer, question: LimitQuestion, answered: r.Answered, *, always: bool
) -> r.Answered:
    """More iterations for this prompt alone need no change of options: the fold adds them."""
    session = writer.session
    if question.budget:
        options = budgets.raised(session, question.budget)
    elif always:
        more = session.options.max_iterations + question.more
        options = msgspec.structs.replace(session.options, max_iterations=more)
    else:
        return answered
    if always:
        name, spec = f"max_{question.budget or 'iterations'}", session.agent.spec
        remembered.change(
            spec, limits=remembered.load(spec).limits | {name: getattr(options, name)}
        )
    writer.append(r.Configured(options))
    return msgspec.structs.replace(answered, trust="mihari" if always else "")
