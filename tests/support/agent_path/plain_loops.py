"""An agent's loop written by hand on each provider's own client, whole or streamed, sync or async.

Each class knows its API's messages. `ask` returns a reply's text, its calls, and the reply as
the next request holds it.
"""

import asyncio
import inspect
import json


def tool(function):
    return function


def _schema(function):
    names = inspect.signature(function).parameters
    return {"type": "object", "properties": {name: {} for name in names}}


async def _value(result):
    return await result if inspect.isawaitable(result) else result


async def _pieces(stream):
    stream = await _value(stream)
    return [each async for each in stream] if hasattr(stream, "__aiter__") else list(stream)


class Loop:
    def __init__(self, model, tools, stream=True, is_async=False):
        self.tools = {each.__name__: each for each in tools}
        self.specs = [
            {"name": name, "description": each.__doc__ or name, "parameters": _schema(each)}
            for name, each in self.tools.items()
        ]
        self.stream, self.is_async = stream, is_async

    def __call__(self, prompt, *more):
        return asyncio.run(self._converse([prompt, *more]))

    async def _converse(self, prompts):
        messages = []
        for prompt in prompts:
            messages.append(self.said(prompt))
            while True:
                text, calls, reply = await self.ask(messages)
                messages += reply
                if not calls:
                    break
                messages += self.results([(id, name, self._run(name, a)) for id, name, a in calls])
        return text

    def _run(self, name, args):
        try:
            return str(self.tools[name](**args))
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    def said(self, text):
        return {"role": "user", "content": text}

    def _openai(self):
        import openai

        return openai.AsyncOpenAI() if self.is_async else openai.OpenAI()

    async def _final(self, manager, method):
        if self.is_async:
            async with manager as stream:
                return await getattr(stream, method)()
        with manager as stream:
            return getattr(stream, method)()


class Chat(Loop):
    async def ask(self, messages):
        tools = [{"type": "function", "function": each} for each in self.specs]
        options = {"model": "gpt-4o", "messages": messages} | ({"tools": tools} if tools else {})
        reply = self._openai().chat.completions.create(stream=self.stream, **options)
        if self.stream:
            from openai.lib.streaming.chat import ChatCompletionStreamState

            state = ChatCompletionStreamState()
            for chunk in await _pieces(reply):
                state.handle_chunk(chunk)
            reply = state.current_completion_snapshot
        message = (await _value(reply)).choices[0].message
        assert message.role == "assistant"
        calls = [
            (each.id, each.function.name, json.loads(each.function.arguments))
            for each in message.tool_calls or []
        ]
        return message.content, calls, [message.model_dump(exclude_none=True)]

    def results(self, done):
        return [{"role": "tool", "tool_call_id": id, "content": text} for id, _, text in done]


class Responses(Loop):
    async def ask(self, messages):
        tools = [{"type": "function", **each} for each in self.specs]
        options = {"model": "gpt-4o", "input": messages, "tools": tools}
        api = self._openai().responses
        if self.stream:
            reply = await self._final(api.stream(**options), "get_final_response")
        else:
            reply = await _value(api.create(**options))
        uses = [each for each in reply.output if each.type == "function_call"]
        calls = [(each.call_id, each.name, json.loads(each.arguments)) for each in uses]
        items = [each.model_dump(exclude_none=True, warnings=False) for each in reply.output]
        return reply.output_text, calls, items

    def results(self, done):
        return [{"type": "function_call_output", "call_id": id, "output": t} for id, _, t in done]


class Messages(Loop):
    async def ask(self, messages):
        import anthropic

        api = (anthropic.AsyncAnthropic() if self.is_async else anthropic.Anthropic()).messages
        tools = [{"name": e["name"], "input_schema": e["parameters"]} for e in self.specs]
        options = {"model": "claude-sonnet-4-6", "max_tokens": 99, "messages": messages}
        if self.stream:
            reply = await self._final(api.stream(tools=tools, **options), "get_final_message")
        else:
            reply = await _value(api.create(tools=tools, **options))
        calls = [(e.id, e.name, e.input) for e in reply.content if e.type == "tool_use"]
        text = "".join(each.text for each in reply.content if each.type == "text")
        return text, calls, [{"role": "assistant", "content": reply.content}]

    def results(self, done):
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": t} for id, _, t in done]
        return [self.said(blocks)]


class Converse(Loop):
    """boto3 has no async client."""

    async def ask(self, messages):
        import boto3

        client = boto3.client("bedrock-runtime")
        specs = [{"name": e["name"], "inputSchema": {"json": e["parameters"]}} for e in self.specs]
        options = {"modelId": "us.anthropic.claude-sonnet-4-6", "messages": messages}
        options |= {"toolConfig": {"tools": [{"toolSpec": e} for e in specs]}} if specs else {}
        if self.stream:
            blocks = self._blocks(client.converse_stream(**options)["stream"])
        else:
            blocks = client.converse(**options)["output"]["message"]["content"]
        uses = [each["toolUse"] for each in blocks if "toolUse" in each]
        calls = [(each["toolUseId"], each["name"], each["input"]) for each in uses]
        text = "".join(each.get("text", "") for each in blocks)
        return text, calls, [{"role": "assistant", "content": blocks}]

    def _blocks(self, events):
        blocks = {}
        for event in events:
            if start := event.get("contentBlockStart"):
                assert start["contentBlockIndex"] not in blocks
                blocks[start["contentBlockIndex"]] = start["start"]
            elif piece := event.get("contentBlockDelta"):
                block = blocks.setdefault(piece["contentBlockIndex"], piece["delta"])
                if "toolUse" in block:
                    block["toolUse"]["input"] = json.loads(piece["delta"]["toolUse"]["input"])
        return list(blocks.values())

    def said(self, text):
        return {"role": "user", "content": [{"text": text}]}

    def results(self, done):
        blocks = [{"toolResult": {"toolUseId": id, "content": [{"text": t}]}} for id, _, t in done]
        return [{"role": "user", "content": blocks}]


class Gemini(Loop):
    async def ask(self, messages):
        from google import genai

        client = genai.Client()
        api = (client.aio if self.is_async else client).models
        specs = [{"name": e["name"], "parameters_json_schema": e["parameters"]} for e in self.specs]
        config = {"tools": [{"function_declarations": specs}]} if specs else {}
        options = {"model": "gemini-2.5-flash", "contents": messages, "config": config}
        if self.stream:
            replies = await _pieces(api.generate_content_stream(**options))
        else:
            replies = [await _value(api.generate_content(**options))]
        await client.aio.aclose()
        parts = [part for each in replies for part in each.parts or []]
        calls = [("", use.name, use.args) for part in parts if (use := part.function_call)]
        text = "".join(part.text or "" for part in parts)
        return text, calls, [{"role": "model", "parts": parts}]

    def said(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def results(self, done):
        results = [{"name": name, "response": {"result": text}} for _, name, text in done]
        return [{"role": "user", "parts": [{"function_response": each} for each in results]}]


class Ollama(Loop):
    async def ask(self, messages):
        import ollama

        client = ollama.AsyncClient() if self.is_async else ollama.Client()
        tools = [{"type": "function", "function": each} for each in self.specs]
        reply = client.chat("qwen3:8b", messages, tools=tools, stream=self.stream)
        replies = await _pieces(reply) if self.stream else [await _value(reply)]
        text = "".join(each.message.content or "" for each in replies)
        uses = [use for each in replies for use in each.message.tool_calls or []]
        calls = [("", use.function.name, use.function.arguments) for use in uses]
        return text, calls, [{"role": "assistant", "content": text, "tool_calls": uses}]

    def results(self, done):
        return [{"role": "tool", "tool_name": name, "content": text} for _, name, text in done]


LOOPS = {each.__name__: each for each in (Chat, Responses, Messages, Converse, Gemini, Ollama)}
