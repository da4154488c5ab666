"""A project's status in words, and as Jupyter shows it."""

from typing import TYPE_CHECKING

from trocar.core.display import html_facts, html_table
from trocar.core.words import counted, percent
from trocar.project.models import ModelEntry

if TYPE_CHECKING:
    from trocar.workflows.status.status import Status


def score_in_words(model: ModelEntry) -> str:
    figures = {"mAP50": model.score.map50, "presence mAP": model.score.presence_map} if model.score else {}
    return ", ".join(f"{name} {percent(each)}" for name, each in figures.items() if each is not None) or "not scored"


def status_html(now: Status) -> str:
    videos = ((v.name, v.operation, v.split, f"{v.frames:,}", v.size, f"{v.fps:.4g}") for v in now.videos)
    models = (
        (
            m.number,
            ", ".join([m.recipe, *m.qualifiers]),
            score_in_words(m),
            " ".join(m.score.caveats if m.score else ()),
        )
        for m in now.models
    )
    facts = {"Classes": ", ".join(now.classes) or "none yet"} | {
        side: f"{counted(work.boxes, 'box')} on {counted(work.boxed_frames, 'frame')}, {work.tagged_frames:,} tagged"
        for side, work in (("Training", now.train), ("Held out", now.test))
    }
    return (
        html_table(counted(len(now.videos), "video"), ("Video", "Operation", "Split", "Frames", "Size", "fps"), videos)
        + html_facts("Labels", facts)
        + html_table(counted(len(now.models), "model"), ("Model", "Recipe", "Score, %", "Caveats"), models)
        + html_facts("Next", {now.next.command: now.next.reason})
    )
