"""Files on the chat page: taking a person's upload, drawing a file in a message, and serving its bytes."""

import asyncio
from html import escape

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from threadwire.core.base import limits
from threadwire_sandbox.functions.gateway import read_body
from threadwire_sandbox.pages import frame
from threadwire_sandbox.pages.people import PEOPLE
from threadwire_sandbox.slack import Workspace
from threadwire_sandbox.slack.arguments import Json

PATH = "/sandbox/chat/files"
UPLOAD_BYTES = 100 * limits.MIB  # past Threadwire's own caps, so that they can be tried

_NAME_CHARS = 255
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def routes(slack: Workspace) -> list[Route]:
    async def upload(request: Request) -> Response:
        user, name = (request.query_params.get(field, "") for field in ("user", "name"))
        if user not in PEOPLE or not 0 < len(name) <= _NAME_CHARS:
            raise HTTPException(400, f"A file needs a person, and a name of up to {_NAME_CHARS} characters.")
        if (content := await read_body(request, UPLOAD_BYTES)) is None:
            raise HTTPException(413, f"{name} is too large. The sandbox takes files of up to {_size(UPLOAD_BYTES)}.")
        if not content:
            raise HTTPException(400, f"{name} is empty, and Slack takes no empty file.")
        return JSONResponse({"id": (await asyncio.to_thread(slack.file, name, content, user=user))["id"]})

    async def download(request: Request) -> Response:
        id = request.path_params["id"]
        if (content := slack.file_bytes.get(id)) is None:
            raise HTTPException(404, "There is no such file.")
        return Response(content, media_type=_served_as(slack.files[id]["mimetype"]), headers=frame.HEADERS)

    return [Route(PATH, upload, methods=["POST"]), Route(PATH + "/{id}", download)]


def draw(file: Json) -> str:
    if "name" not in file:
        return '<p class="context">This file was deleted.</p>'
    name, address = escape(file["name"]), f"{PATH}/{escape(file['id'])}"
    opens = 'target="_blank"' if _served_as(file["mimetype"]) != "application/octet-stream" else f'download="{name}"'
    link = f'<a class="file" href="{address}" {opens}>{name} <small>{_size(file["size"])}</small></a>'
    return f"<div>{link}{picture(file['id'], file['name']) if file['mimetype'] in _PICTURES else ''}</div>"


def picture(id: str, description: str) -> str:
    return f'<img class="picture" src="{PATH}/{escape(id)}" alt="{escape(description)}">'


def _served_as(media_type: str) -> str:
    """Never as a type that can hold a script, such as HTML or SVG, since it would run as this page."""
    if media_type in _PICTURES:
        return media_type
    return "text/plain" if media_type.startswith("text/") else "application/octet-stream"


def _size(count: int) -> str:
    return f"{count / limits.MIB:.3g} MB" if count >= limits.MIB else f"{max(round(count / 1024), 1)} KB"
