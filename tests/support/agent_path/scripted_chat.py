"""`scripted_model.Scripted` as a LangChain chat model: the same steps, log and strictness."""

import json

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.utils.function_calling import convert_to_openai_tool
from traces import LAST_WORDS, check_history, log, steps_taken


def _as_turns(messages):
    """In the log's format, where results and the notes after them are one turn of the user's."""
    turns = []
    for message in messages:
        blocks = [{"text": str(message.text)}] if message.text else []
        if message.type == "tool":
            result = {"toolUseId": message.tool_call_id, "status": message.status}
            blocks = [{"toolResult": result | {"content": blocks}}]
        for each in getattr(message, "tool_calls", []):
            use = {"toolUseId": each["id"], "name": each["name"], "input": each["args"]}
            blocks.append({"toolUse": use})
        role = "user" if message.type in ("human", "tool") else "assistant"
        if role == "user" and turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif message.type != "system":
            turns.append({"role": role, "content": blocks})
    return turns


class Scripted(BaseChatModel):
    steps: tuple
    model: str = "scripted"
    obedient: bool = True

    def __init__(self, *steps, **options):
        super().__init__(steps=steps, **options)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(each) for each in tools], **options)

    def _generate(self, messages, stop=None, run_manager=None, **options):
        """As Ollama's does, it streams to its listeners even when it is not asked to."""
        chunks = []
        for chunk in self._stream(messages, **options):
            if run_manager:
                run_manager.on_llm_new_token(chunk.text, chunk=chunk)
            chunks.append(chunk)
        return generate_from_stream(iter(chunks))

    async def _agenerate(self, messages, stop=None, run_manager=None, **options):
        chunks = []
        async for chunk in self._astream(messages, **options):
            if run_manager:
                await run_manager.on_llm_new_token(chunk.text, chunk=chunk)
            chunks.append(chunk)
        return generate_from_stream(iter(chunks))

    def _stream(self, messages, stop=None, run_manager=None, tools=(), **options):
        turns = _as_turns(messages)
        log("requests", {"messages": turns, "tools": [each["function"]["name"] for each in tools]})
        check_history(turns)
        step = self.steps[min(steps_taken(turns), len(self.steps) - 1)]
        step = step(turns) if callable(step) else step
        parts = step if isinstance(step, list) else [step]
        if any(isinstance(part, dict) for part in parts) and not tools and self.obedient:
            parts = [LAST_WORDS]
        for index, part in enumerate(parts):
            if isinstance(part, dict):
                # The same ids at every step, as some providers give them.
                use = {"name": part["name"], "id": part.get("id", f"call_{index}"), "index": index}
                yield _chunk("", tool_call_chunks=[use | {"args": json.dumps(part["input"])}])
            else:
                yield from map(_chunk, [part] if isinstance(part, str) else part)
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        yield _chunk("", usage_metadata=usage)


def _chunk(text, **fields):
    return ChatGenerationChunk(message=AIMessageChunk(text, **fields))
