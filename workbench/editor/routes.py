"""The editor's own routes, so that an edit never waits for a Streamlit rerun."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from shapewright.workbench.tasks.failures import EXPECTED_FAILURES, explain
from shapewright.workbench.tasks.projects import project_by_key

MAX_REQUEST_MEGABYTES = 32
_SCRIPTS = {path.name: path for path in Path(__file__).with_name("static").glob("*.js")}
_HANDLERS = {
    "GET queue": "open_from_queue",
    "GET images/{image:int}": "open_image",
    "GET images/{image:int}/pixels": "pixels",
    "GET images/{image:int}/history": "history",
    "GET scheme": "scheme",
    "POST images/{image:int}/fit": "fit",
    "POST edits": "save_edits",
    "POST scheme": "change_scheme",
    "POST curve": "space_along_curve",
    "POST settings": "change_settings",
    "POST status": "status",
}


def _script(request: Request) -> Response:
    if (path := _SCRIPTS.get(request.path_params["name"])) is None:
        return _refusal(404, "There is no such script.")
    return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": "no-cache"})


def _endpoint(handler: str) -> Callable[[Request], Any]:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_MEGABYTES * 2**20:
                    return _refusal(413, f"A request may have {MAX_REQUEST_MEGABYTES} MB at most.")
        except ClientDisconnect:
            return _refusal(400, "The request was cut short.")
        return await run_in_threadpool(_answer, handler, request, body)

    return endpoint


def _answer(handler: str, request: Request, body: bytearray) -> Response:
    # Imported on first use, so that the server starts without waiting for the engine.
    from shapewright.workbench.editor import handlers

    try:
        if (project := project_by_key(request.path_params["project"])) is None:
            return _refusal(404, "This project has moved or is gone. Open it on the Data page.")
        sent = {**request.query_params, **json.loads(body or "{}"), **request.path_params}
        answer = getattr(handlers, handler)(project, sent)
        return answer if isinstance(answer, Response) else JSONResponse(answer)
    except EXPECTED_FAILURES as error:
        return _refusal(422, explain(error))
    except handlers.MALFORMED as error:
        return _refusal(400, f"The request was not understood ({error!r}). Reload the page.")


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def _route(line: str, handler: str) -> Route:
    method, path = line.split()
    return Route(f"/editor/{{project}}/{path}", _endpoint(handler), methods=[method])


ROUTES = [
    Route("/editor/static/{name}", _script),
    *(_route(line, handler) for line, handler in _HANDLERS.items()),
]
