"""Ping-pong: two calls, each of which fails and points to the other."""

from scripted import Reply, ScriptedModel, Situation
from strands import Agent, tool


@tool
def download_report(month: str) -> str:
    """Download the sales report for a month."""
    raise PermissionError("the session has expired; refresh it")


@tool
def refresh_session() -> str:
    """Refresh the login session."""
    raise RuntimeError("a download is pending; finish it first")


def script(now: Situation) -> Reply:
    if not now.has_tools:
        return Reply(
            now.pick(
                "I could not get the report. The download needs a fresh session, and the session "
                "can't be refreshed while a download is pending. Someone must log in again.",
                "レポートを取得できませんでした。ダウンロードにはセッションの更新が必要ですが、"
                "保留中のダウンロードがあると更新できません。再ログインが必要です。",
            )
        )
    if len(now.results) % 2:
        return Reply(
            now.pick("I'll refresh the session.", "セッションを更新します。"), "refresh_session"
        )
    text = now.pick("I'll download the report.", "レポートをダウンロードします。")
    return Reply(text, "download_report", {"month": "current"})


agent = Agent(model=ScriptedModel(script), tools=[download_report, refresh_session])
