"""Crops of the sample photographs, and noise to add to them."""

from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]


def crop(name="astronaut", height=96, width=128):
    return np.asarray(Image.open(ROOT / "images" / f"{name}.png"))[60 : 60 + height, 150 : 150 + width].copy()


def with_noise(pixels, sigma, seed=0):
    noisy = pixels + np.random.default_rng(seed).normal(0, sigma, pixels.shape)
    if pixels.dtype.kind != "f":
        noisy = np.rint(noisy).clip(np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max)
    return noisy.astype(pixels.dtype)
