"""The web application: routes, the page, and how errors reach it."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from trocar.core.errors import TrocarError
from trocar.studio.guard import Guard
from trocar.studio.routes import audit, box, browse, edits, pictures, project, results, review, tag, verify
from trocar.studio.state import State
from trocar.workflows.annotation.changes import ClashError

_STATIC = Path(__file__).parent / "static"


def create_app(state: State, token: str) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse as a module
    # A workstation's OpenTelemetry settings must not carry off addresses, which hold the token and videos' names.
    app = FastAPI(
        openapi_url=None, telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    )
    app.state.studio = state
    app.add_middleware(Guard, token=token)
    for module in (project, pictures, edits, box, tag, review, verify, audit, browse, results):
        app.include_router(module.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/")
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.exception_handler(TrocarError)
    async def refuse(_: Request, error: TrocarError) -> PlainTextResponse:
        return PlainTextResponse(str(error), 400)

    @app.exception_handler(ClashError)
    async def ask_who_wins(_: Request, error: ClashError) -> JSONResponse:
        return JSONResponse(error.clash.model_dump(mode="json"), 409)

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(_: Request, error: RequestValidationError) -> PlainTextResponse:
        first = error.errors()[0]
        return PlainTextResponse(f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}.", 422)

    return app
