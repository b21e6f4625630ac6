"""Checking an image, and bringing it within what models take."""

import io
import math
from typing import NamedTuple

lazy from PIL import Image as pillow
lazy from PIL import ImageOps

from threadwire.core.base import limits

_READ_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
# A phone's JPEG with a second picture in it is an MPO to Pillow, and a JPEG to everyone else.
_MODEL_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}
_EXIF_ORIENTATION = 0x0112
_JPEG_QUALITY = 85
_SHRINK = 0.7


class Image(NamedTuple):
    content: bytes
    media_type: str
    width: int
    height: int


class BadImage(Exception):
    """It is no image that we read, or is damaged. The message says which, in our own words."""


class TooManyPixels(BadImage):
    pass


def fitted(content: bytes, most_bytes: int = limits.SCALED_IMAGE_BYTES) -> Image:
    """The same bytes if a model would take them, since any scaling blurs a screenshot's text. Else a smaller copy."""
    pillow.MAX_IMAGE_PIXELS = None  # ours is lower, and Pillow's only warns at first
    try:
        with pillow.open(io.BytesIO(content), formats=_READ_FORMATS) as image:
            width, height = image.size
            if width * height > limits.IMAGE_PIXELS:
                raise TooManyPixels(f"it has more than {limits.IMAGE_PIXELS:,} pixels")
            if len(content) > most_bytes or not _suits_models(image):
                return _scaled(image, most_bytes)
            media_type = _MODEL_TYPES[image.format or ""]
            _check_whole(image)
            return Image(content, media_type, width, height)
    except BadImage:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file
        raise BadImage("it is not a whole image") from error


def _suits_models(image: pillow.Image) -> bool:
    if image.format not in _MODEL_TYPES or max(image.size) > limits.IMAGE_SIDE or image.mode == "CMYK":
        return False
    if _is_photo(image):  # a model does not turn it the right way up
        return bool(image.getexif().get(_EXIF_ORIENTATION, 1) == 1)
    return not getattr(image, "is_animated", False)  # OpenAI refuses an animation


def _is_photo(image: pillow.Image) -> bool:
    return image.format in ("JPEG", "MPO")


def _check_whole(image: pillow.Image) -> None:
    """A model refuses the whole request for one damaged image. A PNG's checksums spare us decoding it."""
    if image.format == "PNG":
        image.verify()
    else:
        image.draft(None, (1, 1))
        image.load()


def _scaled(image: pillow.Image, most_bytes: int) -> Image:
    width, height = image.size
    scale = min(1, math.sqrt(limits.SCALED_IMAGE_PIXELS / (width * height)), limits.IMAGE_SIDE / max(width, height))
    formats = ["JPEG"] if _is_photo(image) else ["PNG", "JPEG"]
    image.draft(None, _size(image, scale))
    scale *= width / image.width
    ImageOps.exif_transpose(image, in_place=True)
    opaque = _opaque(image)
    while True:
        smaller = opaque.resize(_size(opaque, scale), pillow.Resampling.HAMMING)
        for name in formats:
            encoded = io.BytesIO()
            smaller.save(encoded, name, quality=_JPEG_QUALITY, compress_level=1)
            if encoded.tell() <= most_bytes or smaller.size == (1, 1):
                return Image(encoded.getvalue(), _MODEL_TYPES[name], *smaller.size)
        formats, scale = ["JPEG"], scale * _SHRINK


def _size(image: pillow.Image, scale: float) -> tuple[int, int]:
    return max(int(image.width * scale), 1), max(int(image.height * scale), 1)


def _opaque(image: pillow.Image) -> pillow.Image:
    """In RGB, on white: dark text on a clear background would vanish on black."""
    if image.mode == "I;16":  # converting it would clip, and turn nearly all of it white
        image = image.point(lambda level: level / 256)
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    clear = image if image.mode == "RGBA" else image.convert("RGBA")
    white = pillow.new("RGB", image.size, "white")
    white.paste(clear, mask=clear)
    return white
