"""What the adaptive encoder tries at each effort."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from pca_image.codec.adaptive.partition import SHAPES
from pca_image.codec.adaptive.post_filter import MOST_CHANNELS, TWO_CHANNELS
from pca_image.codec.options import Options
from pca_image.codec.patches import Shape
from pca_image.codec.search.rounding import GRAINY, SPARSE, Rounding

SQUARES = [shape for shape in SHAPES if shape[0] == shape[1]]


class Effort(NamedTuple):
    shapes: Sequence[Shape]
    directional: Sequence[Shape] = ()  # The shapes for which built-in bases are tried,
    directions: int = 1  # and how many for each patch.
    conditional: Sequence[Shape] = ()  # With any shapes here, conditional bases replace the directional ones.
    busy_term: float = 8  # Plain blocks with no cost term above this keep to large patches.
    cut_bits: float = 3.6  # More than a cut takes makes fewer patches, and so saves time.
    slopes: bool = False
    ac_prediction: bool = False
    fitted_pixels: int = 1 << 13  # A main basis is fitted to a sample of about this size.
    local_rounds: int = 0  # Of fitting local bases to textures and drawings,
    always_local: bool = False  # or to every image.
    rounding: Rounding = SPARSE
    post_filter: int = TWO_CHANNELS
    fit_filter: bool = False


# What each effort adds to the one before it.
_STEPS_UP: list[dict[str, Any]] = [
    {"shapes": SQUARES, "slopes": True, "ac_prediction": True, "fitted_pixels": 1 << 15},
    {"shapes": SHAPES, "local_rounds": 2},
    {"directional": SQUARES, "busy_term": 7.5},
    {"directional": SHAPES, "busy_term": 7, "fitted_pixels": 1 << 16, "local_rounds": 3},
    {"directions": 2, "cut_bits": 2.9, "fitted_pixels": 1 << 20, "post_filter": 2},
    {"directions": 3, "busy_term": 5, "always_local": True, "fit_filter": True},
    {"conditional": SQUARES, "post_filter": 3},
    {"conditional": SHAPES, "directions": 4, "busy_term": 4, "local_rounds": 6},
]
EFFORTS = dict(
    enumerate(
        accumulate(_STEPS_UP, lambda last, more: last._replace(**more), initial=Effort(SQUARES[1:-1])), 1
    )
)


def effort_for(options: Options, channels: int) -> Effort:
    effort = EFFORTS[options.effort]
    if options.tune == "perceptual":  # The eye sees errors in weak channels too, and in small details.
        level = 1 if effort.post_filter == TWO_CHANNELS else effort.post_filter
        effort = effort._replace(rounding=GRAINY, cut_bits=2.5, post_filter=level)
    if not options.directional:
        effort = effort._replace(directional=(), conditional=())
    if channels > MOST_CHANNELS:
        effort = effort._replace(conditional=(), post_filter=0)
    return effort
