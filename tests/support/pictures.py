"""Images and documents to share in tests."""

import io
from random import Random

from PIL import Image

PDF = b"%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"


def encoded(image, format="PNG", **options):
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()


def picture(width=64, height=48, format="PNG", colour="red"):
    return encoded(Image.new("RGB", (width, height), colour), format)


def screenshot(size, seed=0):
    """A PNG of a laptop's screen, with as many rows of noise as make it about `size` bytes."""
    image, rows = Image.new("RGB", (2880, 1800), "white"), size // (2880 * 3)
    image.paste(Image.frombytes("RGB", (2880, rows), Random(seed).randbytes(2880 * rows * 3)))
    return encoded(image, compress_level=1)
