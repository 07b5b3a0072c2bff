"""Clean-up: a tool that asks, from inside, before it deletes anything."""

import json
import tempfile
from pathlib import Path

from scripted import Reply, ScriptedModel, Situation, in_language
from strands import Agent, ToolContext, tool

SAMPLES = {"notes.md": 120, "report-final.pdf": 48_000, "build.tmp": 9_000, "upload.tmp": 310_000}


def scratch_folder(context: ToolContext) -> Path:
    """A folder of the session's own, made on first use."""
    known = context.agent.state.get("scratch")
    if known and Path(known).is_dir():
        return Path(known)
    folder = Path(tempfile.mkdtemp(prefix="mihari-demo-"))
    for name, size in SAMPLES.items():
        (folder / name).write_bytes(b"." * size)
    context.agent.state.set("scratch", str(folder))
    return folder


@tool(context=True)
def list_files(tool_context: ToolContext) -> dict[str, int]:
    """List the files in the scratch folder, with their sizes in bytes."""
    files = sorted(scratch_folder(tool_context).iterdir())
    return {str(file): file.stat().st_size for file in files}


@tool(context=True)
def delete_files(paths: list[str], tool_context: ToolContext) -> bool:
    """Delete files from the scratch folder, for good."""
    names = [Path(path).name for path in paths]
    question = in_language(
        tool_context.agent, "Delete these files?", "これらのファイルを削除しますか？"
    )
    if tool_context.interrupt("confirm-delete", reason=question) != "y":
        return False
    for name in names:
        (scratch_folder(tool_context) / name).unlink(missing_ok=True)
    return True


def script(now: Situation) -> Reply:
    if not now.has_tools:
        return Reply(now.pick("I did not get to the end.", "最後まで進められませんでした。"))
    if not now.results:
        return Reply(
            now.pick("I'll look at what is there first.", "まず中身を確認します。"), "list_files"
        )
    if len(now.results) == 1 and now.results[0].startswith("{"):
        if temporary := [path for path in json.loads(now.results[0]) if path.endswith(".tmp")]:
            text = now.pick(
                "The .tmp files are left over, and the rest look like your own work.",
                ".tmp は不要な一時ファイルです。ほかは大事なファイルのようなので残します。",
            )
            return Reply(text, "delete_files", {"paths": temporary})
        return Reply(now.pick("There are no temporary files.", "一時ファイルはありません。"))
    if now.results[-1] == "true":
        return Reply(
            now.pick(
                "I deleted **build.tmp** and **upload.tmp**. Your notes and report are untouched.",
                "**build.tmp** と **upload.tmp** を削除しました。メモとレポートはそのままです。",
            )
        )
    return Reply(
        now.pick(
            "That was refused, so I deleted nothing.",
            "許可されなかったため、何も削除していません。",
        )
    )


agent = Agent(model=ScriptedModel(script), tools=[list_files, delete_files])
