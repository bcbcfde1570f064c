"""Small images for the demo's tests, and the server's pixels as arrays."""

import base64
import io

import numpy as np
from PIL import Image


def scene(height=72, width=96, seed=0):
    """Colour waves with an edge and a little grain."""
    y, x = np.mgrid[:height, :width]
    waves = np.dstack([np.sin(x / 7 + seed), np.cos(y / 9), np.sin((x + y) / 11)])
    grain = np.random.default_rng(seed).normal(0, 3, waves.shape)
    return (100 + 50 * waves + 60 * (x > y)[..., None] + grain).clip(0, 255).astype(np.uint8)


def file_of(pixels, format="PNG", **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format, **options)
    return stream.getvalue()


def array_of(drawn):
    samples = np.frombuffer(base64.b64decode(drawn["data"]), np.uint8)
    colours = np.array(drawn["palette"], np.uint8)[samples] if "palette" in drawn else samples
    return colours.reshape(drawn["height"], drawn["width"], -1)
