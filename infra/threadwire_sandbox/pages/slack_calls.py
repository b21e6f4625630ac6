"""A report of what the functions asked of the stand-in, and what it refused."""

import json
import time
from collections.abc import Mapping
from html import escape

from threadwire_sandbox.running import Running
from threadwire_sandbox.slack import Call

_SHOWN = 200


def slack_calls(sandbox: Running, query: Mapping[str, str]) -> str:
    if not (calls := sandbox.slack.calls[-_SHOWN:]):
        return "<p>Threadwire has not called Slack yet. Mention it, then come back.</p>"
    return (
        f"<p>The latest {len(calls)}, newest first.</p>"
        '<div class="wide"><table><tr><th>Time<th>Method<th>Answer<th>Arguments</tr>'
        f"{''.join(map(_row, reversed(calls)))}</table></div>"
    )


def _row(call: Call) -> str:
    at = time.strftime("%H:%M:%S", time.localtime(call.at)) + f"{call.at % 1:.3f}"[1:]
    arguments = "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value)}" for name, value in call.arguments.items()
    )
    details = f"<details><summary>{escape(', '.join(call.arguments))}</summary><pre>{escape(arguments)}</pre></details>"
    return (
        f"<tr><td>{at}<td>{escape(call.method)}<td>{escape(call.error or 'ok')}<td>{details if arguments else ''}</tr>"
    )
