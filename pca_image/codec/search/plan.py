"""The adaptive encoder's decisions for one tile. A plan is small, and serves nearby steps too."""

from dataclasses import dataclass

import numpy as np

from pca_image.codec.adaptive.choices import Fits
from pca_image.codec.adaptive.layout import Wanted
from pca_image.codec.adaptive.partition import Grid
from pca_image.codec.adaptive.slopes import add_local_colour
from pca_image.codec.adaptive.steps import Steps
from pca_image.codec.adaptive.tile import Patches
from pca_image.codec.adaptive.transform import project
from pca_image.codec.model import Model
from pca_image.codec.options import Options
from pca_image.codec.search import tree
from pca_image.codec.search.candidates import Candidates
from pca_image.codec.search.effort import EFFORTS
from pca_image.codec.search.fitting import fit_bases
from pca_image.codec.search.rounding import GRAINY, Rounding, quantise
from pca_image.codec.search.slopes import fit_slopes, no_slopes


@dataclass(frozen=True)
class Plan:
    grid: Grid
    steps: Steps
    slopes: np.ndarray
    cuts: np.ndarray  # (blocks, NODES)
    choices: np.ndarray  # (blocks, NODES)
    fits: Fits
    rounding: Rounding


def make_plan(planes: np.ndarray, steps: Steps | None, options: Options, model: Model) -> Plan:
    """Plans planes (channels, H, W) that are measured in steps."""
    grid = Grid(len(planes), planes.shape[1:])
    effort, steps = EFFORTS[options.effort], steps or Steps.flat(grid)
    slopes = fit_slopes(grid.to_blocks(planes), grid) if effort.slopes else no_slopes(grid)
    add_local_colour(planes, -slopes)
    blocks = grid.to_blocks(planes)
    candidates = Candidates(blocks, grid, steps, tree.price_patches(blocks, steps, model, effort))
    fits = fit_bases(candidates, model, effort) if options.fit else {}
    rounding = GRAINY if options.tune == "perceptual" else effort.rounding
    return Plan(grid, steps, slopes, candidates.cuts, candidates.prices.choices, fits, rounding)


class PlannedTile:
    """A plan applied to planes: the draft that `code_tile` writes."""

    def __init__(self, planes: np.ndarray, plan: Plan) -> None:
        self.steps, self.slopes, self.fits, self.choices = plan.steps, plan.slopes, plan.fits, plan.choices
        self._rounding = plan.rounding
        add_local_colour(planes, -plan.slopes)
        self._blocks = plan.grid.to_blocks(planes)
        self.wanted = Wanted(plan.cuts, tree.node_means(self._blocks))

    def coefficients(self, patches: Patches) -> np.ndarray:
        self.unrounded = project(self._blocks, patches)
        return quantise(self.unrounded, patches.starts, self._rounding)
