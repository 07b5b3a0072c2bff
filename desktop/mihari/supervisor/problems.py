"""From an exception in the agent to a short cause and what to do about it."""

import re

from mihari.probe.protocol import Failed, Raised
from mihari.session.options import AgentRef
from mihari.session.records import Problem
from mihari.supervisor import import_advice
from mihari.supervisor.recording import words_of
from mihari.words import Words, say

_CREDENTIALS = re.compile(
    r"NoCredentials|PartialCredentials|ProfileNotFound|AuthenticationError|PermissionDeniedError"
    r"|UnrecognizedClient|ExpiredToken|InvalidSignature|AccessDeniedException|TokenRetrieval"
    r"|SSOToken|Missing credentials|api_key client option|resolve authentication|status code: 401"
)
_UNREACHABLE = re.compile(
    r"^\w*(Connect\w*Error|Timeout\w*|Throttl\w+|RateLimitError|InternalServerError|OverloadedError"
    r"|ServiceUnavailable\w*|RemoteProtocolError):|ServiceUnavailableException|status code: 5\d\d"
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_NO_TOOLS = re.compile(r"(not|n't) support tool")
_NO_SUCH_MODEL = re.compile(r"^NotFoundError|status code: 404|model identifier is invalid")
_WRAPPERS = {"EventLoopException", "ExceptionGroup"}


def explain(failed: Failed, agent: AgentRef) -> Problem:
    if failed.problem:
        problem = failed.problem
        advice = words_of(problem.advice) if problem.advice else None
        return Problem(words_of(problem.cause), advice, failed.traceback, problem.kind)
    chain = [each for each in failed.chain if each.type not in _WRAPPERS] or list(failed.chain)
    if found := _first(chain, _CREDENTIALS):
        cause = say("The model's credentials are missing or were refused: {error}", error=found)
        advice = say(
            "Set the provider's key or AWS profile in the environment, or in a .env file "
            "beside the agent."
        )
        return Problem(cause, advice, failed.traceback, "credentials")
    if failed.in_model_call and (found := _first(chain, _NO_CREDIT)):
        cause = say("The model's account is out of credit: {error}", error=found)
        return Problem(cause, None, failed.traceback, "credentials")
    if failed.in_model_call and (found := _first(chain, _UNREACHABLE)):
        cause = say("The model could not be reached: {error}", error=found)
        advice = say("Check its address, that its server is running, and your connection.")
        return Problem(cause, advice, failed.traceback, "unreachable")
    error = _line(chain[0])
    cause = say("{error} (at {place})", error=error, place=failed.place)
    if not failed.place:
        cause = Words("{error}", {"error": error})
    advice = _advice(chain[0], agent)
    if failed.in_model_call and _first(chain, _NO_TOOLS):
        advice = say("This model can't call tools. Choose another.")
    elif failed.in_model_call and _first(chain, _NO_SUCH_MODEL):
        advice = say("Check the model's name. For Ollama, fetch it first with `ollama pull`.")
    return Problem(cause, advice, failed.traceback)


def _advice(raised: Raised, agent: AgentRef) -> Words | None:
    match raised.type:
        case "SyntaxError" | "IndentationError" | "TabError":
            return say("Correct that line, then run it again.")
        case "ModuleNotFoundError" | "ImportError":
            return import_advice.advice_on(raised, agent)
        case "MaxTokensReachedException":
            return say("Raise the model's max_tokens, or ask for less at a time.")
        case "NoRegionError":
            return say("Set AWS_REGION in the environment, or in a .env file beside the agent.")
    return None


def _line(raised: Raised) -> str:
    message = " ".join(raised.message.split())[:400]
    return f"{raised.type}: {message}" if message else raised.type


def _first(chain: list[Raised], pattern: re.Pattern[str]) -> str | None:
    return next((line for line in map(_line, chain) if pattern.search(line)), None)


def explain_ungated(tool: str) -> Problem:
    cause = say(
        "{tool} reported a result without passing Mihari's gate, so it may have run unasked. "
        "The run was ended.",
        tool=tool,
    )
    advice = say(
        "If your code answers such calls itself, as a cache does, allow the tool with a rule. "
        "If not, Mihari doesn't know this version of the framework."
    )
    return Problem(cause, advice)


def explain_exit(status: int, last_output: str) -> Problem:
    """The problem of an agent that ended with no exception to show."""
    last_line = last_output.strip().rpartition("\n")[2][:400]
    if status < 0 or status > 128:
        cause = say("The agent's process was killed (signal {number}).", number=abs(status) % 128)
    elif last_line:
        cause = say("The agent exited with status {status}: {line}", status=status, line=last_line)
    else:
        cause = say("The agent exited with status {status}.", status=status)
    return Problem(cause, details=last_output)
