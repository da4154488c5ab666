"""A project's status as Jupyter shows it."""

from typing import TYPE_CHECKING

from trocar.core.display import html_facts, html_table
from trocar.core.words import counted, percent

if TYPE_CHECKING:
    from trocar.workflows.status.status import Status


def status_html(now: "Status") -> str:
    videos = ((v.name, v.operation, v.split, f"{v.frames:,}", v.size, f"{v.fps:.4g}") for v in now.videos)
    models = ((m.number, ", ".join([m.recipe, *m.qualifiers]), percent(m.map50)) for m in now.models)
    facts = {"Classes": ", ".join(now.classes) or "none yet"} | {
        side: f"{counted(work.boxes, 'box')} on {counted(work.boxed_frames, 'frame')}, {work.tagged_frames:,} tagged"
        for side, work in (("Training", now.train), ("Held out", now.test))
    }
    return (
        html_table(counted(len(now.videos), "video"), ("Video", "Operation", "Split", "Frames", "Size", "fps"), videos)
        + html_facts("Labels", facts)
        + html_table(counted(len(now.models), "model"), ("Model", "Recipe", "mAP50, %"), models)
        + html_facts("Next", {now.next.command: now.next.reason})
    )
