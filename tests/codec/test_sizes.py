"""Sizes at a fixed PSNR, bracketed so tightly that no stage of the encoder can go missing unseen.

After a change that is meant to move them: python -m tests.codec.test_sizes
"""

import math

import pytest

from pca_image.codec.search import encoding, fitting
from pca_image.codec.search.effort import EFFORTS, SQUARES
from pca_image.codec.search.rounding import Rounding
from tests.codec.pictures import grain, page, photo, psnr, round_trip

TOLERANCE = 0.003
GROWTH_PER_DB = 0.13  # Of the size's logarithm. It need only be right for the last tenths of a decibel.

# For each sample: its pixels, a quality, and the PSNR that this about reaches.
SAMPLES = {
    "astronaut": (photo("astronaut", 256, 256), 70, 36.5),
    "coffee": (photo("coffee", 256, 256), 70, 36.5),
    "camera": (photo("camera", 256, 256), 70, 36.5),
    "grain": (grain(), 70, 35),
    "page": (page(256), 70, 36.5),
}
# By effort.
BYTES = {
    "astronaut": {1: 9405, 2: 8886, 3: 8468, 4: 8234, 5: 8156, 6: 8034, 7: 8005, 8: 7211, 9: 6945},
    "coffee": {1: 6590, 5: 5225, 9: 4341},
    "camera": {1: 3937, 5: 3343, 9: 2864},
    "grain": {1: 5550, 5: 1497, 9: 1477},
    "page": {1: 30345, 5: 6291, 9: 6375},
}

# For each stage: a sample that needs it, and the change to an effort that takes it away.
STAGES = {
    "oblong patches": ("camera", 5, {"shapes": SQUARES}),
    "directional bases": ("astronaut", 5, {"directional": []}),
    "local colour": ("coffee", 5, {"slopes": False}),
    "spectrum bases": ("grain", 5, {"local_rounds": 0}),
    "local bases": ("page", 5, {"local_rounds": 0}),
    "each patch's own k": ("coffee", 5, {"rounding": Rounding(price=1e-9)}),
    "post-filter": ("camera", 5, {"post_filter": 0}),
    "AC prediction": ("astronaut", 5, {"ac_prediction": False}),
    "conditional PCA": ("camera", 9, {"conditional": []}),
    "fitted filter": ("coffee", 9, {"fit_filter": False}),
}


def size_at_fixed_psnr(name, effort):
    pixels, quality, fixed = SAMPLES[name]
    size, decoded = round_trip(pixels, quality=quality, effort=effort, pca_only=True)
    return round(size * math.exp(GROWTH_PER_DB * (fixed - psnr(pixels, decoded))))


@pytest.mark.parametrize(("name", "effort"), [(name, effort) for name in BYTES for effort in BYTES[name]])
def test_the_size_stays_in_its_bracket(name, effort):
    assert size_at_fixed_psnr(name, effort) == pytest.approx(BYTES[name][effort], rel=TOLERANCE)


@pytest.mark.parametrize("stage", STAGES)
def test_losing_a_stage_leaves_the_bracket(monkeypatch, stage):
    name, effort, changes = STAGES[stage]
    monkeypatch.setitem(EFFORTS, effort, EFFORTS[effort]._replace(**changes))
    assert size_at_fixed_psnr(name, effort) > BYTES[name][effort] * (1 + TOLERANCE)


def test_losing_the_main_bases_leaves_the_bracket(monkeypatch):
    monkeypatch.setattr(fitting, "_fit_main", lambda *_: None)
    assert size_at_fixed_psnr("grain", 1) > BYTES["grain"][1] * (1 + TOLERANCE)


def test_losing_the_built_in_filter_leaves_the_bracket(monkeypatch):
    monkeypatch.setattr(encoding, "built_in_weights", lambda _: [])
    assert size_at_fixed_psnr("astronaut", 5) > BYTES["astronaut"][5] * (1 + TOLERANCE)


if __name__ == "__main__":
    for name in SAMPLES:
        efforts = EFFORTS if name == "astronaut" else (1, 5, 9)
        print(f'    "{name}": { ({effort: size_at_fixed_psnr(name, effort) for effort in efforts}) },')
