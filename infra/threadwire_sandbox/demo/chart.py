"""The demo's made-up latency, as a picture and as a table."""

import io

from PIL import Image, ImageDraw, ImageFont

_MILLISECONDS = {"08:50": 236, "08:55": 244, "09:00": 231, "09:05": 240, "09:10": 238, "09:15": 2650, "09:20": 2800}
_SIZE = (720, 360)
_LEFT, _TOP, _RIGHT, _BOTTOM = 70, 60, 680, 315
_HIGHEST = 3000


def as_csv() -> bytes:
    return "".join(f"{time},{value}\n" for time, value in [("time", "p99_ms"), *_MILLISECONDS.items()]).encode()


def as_png() -> bytes:
    picture = Image.new("RGB", _SIZE, "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(18)
    pen.text((_LEFT, 18), "Checkout's p99 latency", "black", font)
    for value in range(0, _HIGHEST + 1, 1000):
        pen.line([(_LEFT, _height(value)), (_RIGHT, _height(value))], "lightgrey")
        pen.text((_LEFT - 12, _height(value)), f"{value // 1000} s", "dimgrey", font, anchor="rm")
    points = []
    for number, (time, value) in enumerate(_MILLISECONDS.items()):
        across = _LEFT + (_RIGHT - _LEFT) * number / (len(_MILLISECONDS) - 1)
        points.append((across, _height(value)))
        pen.text((across, _BOTTOM + 12), time, "dimgrey", font, anchor="mt")
    pen.line(points, "teal", width=4, joint="curve")
    picture.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def _height(milliseconds: int) -> float:
    return _BOTTOM - (_BOTTOM - _TOP) * milliseconds / _HIGHEST
