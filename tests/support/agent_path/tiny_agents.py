"""A whole agent framework, as small as one can be, for the example adapter to attach to."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from traces import check_history, log, steps_taken


def tool(function):
    return function


class Scripted:
    """As `scripted_model.Scripted`."""

    def __init__(self, *steps):
        self.steps = steps

    def reply(self, messages, tools):
        log("requests", {"messages": messages, "tools": list(tools)})
        check_history(messages)
        step = self.steps[min(steps_taken(messages), len(self.steps) - 1)]
        step = step(messages) if callable(step) else step
        return [
            {"toolUse": {"toolUseId": f"call_{index}", **part}}
            if isinstance(part, dict)
            else {"text": "".join(part)}
            for index, part in enumerate(step if isinstance(step, list) else [step])
        ]


class Agent:
    def __init__(self, model, tools):
        self.model, self.tools = model, {each.__name__: each for each in tools}

    def __call__(self, prompt):
        messages = [{"role": "user", "content": [{"text": prompt}]}]
        while True:
            reply = self.model.reply(messages, self.tools)
            uses = [block["toolUse"] for block in reply if "toolUse" in block]
            if not uses:
                return reply[0]["text"]
            with ThreadPoolExecutor(len(uses)) as pool:
                runs = [pool.submit(copy_context().run, self._result, use) for use in uses]
                results = [{"toolResult": each.result()} for each in runs]
            messages += [
                {"role": "assistant", "content": reply},
                {"role": "user", "content": results},
            ]

    def _result(self, use):
        failed, text = self.run_tool(use["toolUseId"], use["name"], use["input"])
        status = "error" if failed else "success"
        return {"toolUseId": use["toolUseId"], "status": status, "content": [{"text": text}]}

    def run_tool(self, id, name, args):
        """Returns whether it failed, and the text for the model."""
        try:
            return False, str(self.tools[name](**args))
        except Exception as error:
            return True, f"{type(error).__name__}: {error}"
