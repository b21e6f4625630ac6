"""The static files, and the headers that every page is served with."""

from html import escape
from pathlib import Path

from starlette.responses import HTMLResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")

# Whatever a message holds, a page runs only our script and loads nothing from elsewhere.
HEADERS = {
    "content-security-policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def static_files() -> Mount:
    return Mount("/static", StaticFiles(directory=STATIC))


def chat_page() -> HTMLResponse:
    return HTMLResponse((STATIC / "chat.html").read_text(encoding="utf-8"), headers=HEADERS)


def framed(title: str, html: str, back: str | None) -> HTMLResponse:
    link = f'<a href="{escape(back)}">← Back to the chat</a>' if back else ""
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} · Threadwire sandbox</title>
<link rel="icon" href="/static/icon.svg">
<link rel="stylesheet" href="/static/style.css">
<link rel="stylesheet" href="/static/report.css">
<main class="report">{link}<h1>{escape(title)}</h1>{html}</main>
"""
    return HTMLResponse(page, headers=HEADERS)
