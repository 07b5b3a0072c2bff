"""A change to what a model is sent, in words and as a difference."""

from mihari.render import display, file_changes
from mihari.render.parts import Part
from mihari.session.context_changes import ContextChange
from mihari.words import tr


def summary_of(change: ContextChange) -> str:
    parts = []
    if change.model:
        parts.append(tr("Model changed: {old} → {new}", old=change.model[0], new=change.model[1]))
    if change.system:
        parts.append(tr("System prompt changed"))
    if change.tools:
        old, new = change.tools
        signed = [f"+{name}" for name in new if name not in old]
        signed += [f"−{name}" for name in old if name not in new]
        signed += [name for name in new if name in old and old[name] != new[name]]
        parts.append(tr("Tools changed: {names}", names=" ".join(signed)))
    if change.replacements:
        old_count, new_count = len(change.dropped), len(change.replacements)
        parts.append(
            tr("Messages summarized or rewritten: {old} → {new}", old=old_count, new=new_count)
        )
    elif change.dropped:
        parts.append(tr("Messages dropped: {count}", count=len(change.dropped)))
    return display.one_line(" · ".join(parts), 400)


def differences_of(change: ContextChange) -> list[Part]:
    texts = {tr("System prompt"): change.system}
    if change.tools:
        old, new = (display.as_text(each, indent=2) for each in change.tools)
        texts[tr("Tools")] = old, new
    return [
        Part("diff", title, file_changes.difference(pair[0] + "\n", pair[1] + "\n"))
        for title, pair in texts.items()
        if pair
    ]
