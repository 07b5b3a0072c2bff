"""Whether the model may be offered a tool that its provider runs, which can't be stopped later."""

from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.session.question import Approval, Question
from mihari.session.writer import Writer
from mihari.supervisor.judge import Judge
from mihari.supervisor.question_broker import QuestionBroker
from mihari.words import Words, say


class OfferGate:
    def __init__(self, writer: Writer, questions: QuestionBroker, judge: Judge) -> None:
        self._writer = writer
        self._session = writer.session
        self._questions = questions
        self._judge = judge
        self._noted: dict[str, bool] = {}

    def decide(self, ask: p.AskOffer) -> p.OfferVerdict | None:
        """None while it waits for a person. Their answer holds for the whole session."""
        tool = ask.tool

        def is_about_it(question: Question) -> bool:
            is_offer = isinstance(question, Approval) and question.is_offer
            return is_offer and (question.tool, question.args) == (tool.tool, tool.args)

        ruling = self._judge.ruling_on(tool)
        asked = self._questions.find(is_about_it)
        decided = next((e.answer for e in self._session.offers if is_about_it(e.question)), None)
        if ruling.action == "deny" and ruling.why:
            if asked and asked.is_open:
                self._questions.withdraw(asked, say("It was refused by {who}.", who=ruling.why))
            return self._verdict(tool, None, ruling.why)
        if decided:
            args = tool.args if decided.args is None else decided.args
            return self._verdict(tool, args if decided.verdict == "allow" else None, say("you"))
        if ruling.action == "allow" and ruling.why and not (asked and asked.question.edit):
            if asked and asked.is_open:
                self._writer.append(r.Answered(asked.question.id, "allow", by="rule"))
            return self._verdict(tool, tool.args, ruling.why)
        if asked is None or not asked.is_open:
            self._questions.ask(_question(ask, ruling.why))
        return None

    def _verdict(self, tool: p.Proposal, args: p.Json, by: Words) -> p.OfferVerdict:
        is_offered = args is not None
        if self._noted.get(tool.tool) != is_offered:
            self._noted[tool.tool] = is_offered
            if is_offered:
                text = say("The provider may run {tool}, as {who} allowed.", tool=tool.tool, who=by)
            else:
                text = say(
                    "The provider is not offered {tool}, as {who} refused it.",
                    tool=tool.tool,
                    who=by,
                )
            self._writer.append(r.Notice(text))
        return p.OfferVerdict(args)


def _question(ask: p.AskOffer, why: Words | None) -> Approval:
    return Approval(
        id="",
        text=say("Let the provider run {tool}?", tool=ask.tool.tool),
        turn=ask.turn,
        agent=ask.agent,
        parkable=ask.parkable,
        tool=ask.tool.tool,
        args=ask.tool.args,
        why=why,
        is_offer=True,
    )
