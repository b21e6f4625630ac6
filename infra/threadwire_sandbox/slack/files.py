"""Files: uploading, describing and downloading them."""

import mimetypes
from typing import NamedTuple
from urllib.parse import quote

from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.directory import BOT_ID, BOT_USER
from threadwire_sandbox.slack.history import History

ORIGIN = "https://files.slack.invalid"  # the HTTP server puts its own address in place of this
UPLOAD_PATH, DOWNLOAD_PATH, SIGN_IN_PATH = "/slack/upload/", "/slack/files-pri/", "/slack/sign-in"
SIGN_IN_PAGE = b"<!DOCTYPE html><html><title>Slack</title><body>Sign in to your workspace</body></html>"
FILES_A_MESSAGE = 14  # Slack has been seen to fail with one more
PROCESSING_TIME = 1
_MODES_WITHOUT_BYTES = ("tombstone", "hidden_by_limit")


class Served(NamedTuple):
    content: bytes
    media_type: str


def new_file(history: History, name: str, size: int, user: str) -> Json:
    id = f"F{len(history.files):08}"
    address = f"{ORIGIN}{DOWNLOAD_PATH}{id}"
    history.files[id] = {
        "id": id,
        "name": name,
        "title": name,
        "mimetype": mimetypes.guess_file_type(name)[0] or "text/plain",
        "size": size,
        "user": user,
        "mode": "hosted",
        "file_access": "visible",
        "url_private": f"{address}/{quote(name, safe='')}",
        "url_private_download": f"{address}/download/{quote(name, safe='')}",
    }
    return history.files[id]


def wire(file: Json) -> Json:
    if file.get("mode") in _MODES_WITHOUT_BYTES:
        return {"id": file["id"], "mode": file["mode"]}
    return {name: value for name, value in file.items() if name not in ("content", "complete", "processed_at")}


def is_visible(history: History, file: Json) -> bool:
    """An app sees its own files, and those in the conversations that it is in."""
    channels = history.shares.get(file["id"], ())
    return file.get("user") == BOT_USER or any(BOT_USER in history.channels[id].members for id in channels)


def info(history: History, arguments: Arguments) -> Json:
    file = history.files.get(arguments.required("file"))
    if not file or not file.get("complete"):
        raise Refusal("file_not_found")
    if file.get("mode") == "tombstone":
        raise Refusal("file_deleted")
    if not is_visible(history, file):
        raise Refusal("not_visible")
    return {"file": wire(file) | ({"mimetype": ""} if _is_being_processed(history, file) else {})}


def start_upload(history: History, arguments: Arguments) -> Json:
    if (size := int(arguments.number("length", 0))) <= 0:
        raise Refusal("invalid_arguments", "length must be positive")
    id = new_file(history, arguments.required("filename"), size, BOT_USER)["id"]
    return {"file_id": id, "upload_url": ORIGIN + UPLOAD_PATH + id}


def complete_upload(history: History, arguments: Arguments) -> Json:
    """It works once for each file."""
    named = arguments.objects("files", "invalid_arguments")
    files = [history.files.get(str(entry.get("id")), {}) for entry in named]
    if not files or any("content" not in file or file.get("complete") for file in files):
        raise Refusal("file_not_found")
    if len(files) > FILES_A_MESSAGE:
        raise Refusal("internal_error")
    channel = history.writable_channel(arguments.text("channel_id")) if "channel_id" in arguments else None
    for file, entry in zip(files, named, strict=True):
        file |= {"complete": True, "title": entry.get("title") or file["name"]}
        if not channel:  # a shared file shows only once Slack is done with it
            file["processed_at"] = history.clock() + PROCESSING_TIME
    if channel:
        message = history.draft(channel.id, arguments.text("thread_ts"), user=BOT_USER, bot_id=BOT_ID)
        message.text = arguments.text("initial_comment")
        message.extras = {"subtype": "file_share", "files": [wire(file) for file in files]}
        history.add(message)
    return {"files": [wire(file) for file in files]}


def check_images(history: History, blocks: list[Json]) -> None:
    """A block can show only an image that the app can see, and that Slack has finished with."""
    for block in blocks:
        if "slack_file" in block:
            file = history.files.get(block["slack_file"].get("id"), {})
            is_image = file.get("mode") == "hosted" and file.get("complete") and file["mimetype"].startswith("image/")
            if not is_image or not is_visible(history, file) or _is_being_processed(history, file):
                raise Refusal("invalid_blocks", "invalid slack file")


def _is_being_processed(history: History, file: Json) -> bool:
    return bool(history.clock() < file.get("processed_at", 0))


def delete(history: History, arguments: Arguments) -> Json:
    if info(history, arguments)["file"].get("user") != BOT_USER:
        raise Refusal("cant_delete_file")
    erase(history, arguments.text("file"))
    return {}


def erase(history: History, id: str) -> None:
    """The messages that had the file keep a tombstone."""
    history.files[id]["mode"] = "tombstone"
    history.files[id].pop("content", None)
    history.file_bytes.pop(id, None)
    for message in history.messages.values():
        for file in message.extras.get("files", ()):
            if file.get("id") == id:
                file.clear()
                file |= wire(history.files[id])
                history.touch(message)
