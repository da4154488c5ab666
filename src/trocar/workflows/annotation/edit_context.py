"""What applying a change needs, and what it reports."""

from dataclasses import dataclass
from typing import NamedTuple

from trocar.core.frames import FrameId
from trocar.project.people import begin_edit
from trocar.project.store import Transaction
from trocar.workflows.annotation.changes import Winner
from trocar.workflows.annotation.library import Library


@dataclass
class EditContext:
    db: Transaction
    library: Library
    annotator: str
    classes: int
    """How many the author's page had. The edit says nothing of any that were added since."""
    winner: Winner | None
    revision: int | None = None
    """None for as long as the edit has changed nothing."""

    def begin(self, assisted: bool = False) -> int:
        """The revision under which to write."""
        self.revision = self.revision or begin_edit(self.db, self.annotator, assisted)
        return self.revision


class Applied(NamedTuple):
    action: str
    """For the log of work."""
    text: str
    """For a person, when it is undone."""
    places: list[FrameId]
    """The frames among which its time is shared."""
    worth: float
    """Towards the next refit, in boxed frames."""
