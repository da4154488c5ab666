"""What one running studio keeps between requests. Losing it loses no work."""

from typing import Annotated

from fastapi import Depends, Request

from trocar.core.frames import FrameId
from trocar.project.store import Store
from trocar.studio.training import Training
from trocar.training.options import TrainOptions
from trocar.workflows.annotation.assistant import Assistant
from trocar.workflows.annotation.leases import Leases
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.tagging import Clip


class State:
    def __init__(self, store: Store, settings: TrainOptions, proposals: bool) -> None:
        self.store, self.library = store, Library(store)
        self.assistant = Assistant(store, settings if proposals else None)
        self.training = Training(store.folder, settings)
        self.frames = Leases[tuple[FrameId, bool]]()
        """A frame, and whether it is held as one that was passed on."""
        self.clips = Leases[Clip]()
        self.crops = Leases[tuple[FrameId, int]]()
        """A frame and a class."""


async def _state(request: Request) -> State:
    state: State = request.app.state.studio
    return state


Studio = Annotated[State, Depends(_state)]
