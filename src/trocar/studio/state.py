"""What one running studio keeps between requests. Losing it loses no work."""

from typing import Annotated

from fastapi import Depends, Request

from trocar.project.store import Store
from trocar.studio.tasks import Tasks
from trocar.training.options import TrainOptions
from trocar.workflows.annotation.assistant import Assistant
from trocar.workflows.annotation.leases import Leases
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.playback import Playback


class State:
    def __init__(self, store: Store, settings: TrainOptions, proposals: bool) -> None:
        self.store, self.library, self.leases = store, Library(store), Leases(store)
        self.assistant = Assistant(store, settings if proposals else None)
        self.tasks = Tasks(store.folder, settings)
        self.playback = Playback(self.library)


async def _state(request: Request) -> State:
    state: State = request.app.state.studio
    return state


Studio = Annotated[State, Depends(_state)]
