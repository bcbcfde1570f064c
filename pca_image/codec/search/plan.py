"""The adaptive encoder's decisions for one tile. A plan is small, and serves nearby steps too."""

from dataclasses import dataclass

import numpy as np

from pca_image.codec.adaptive.choices import Fits
from pca_image.codec.adaptive.layout import Wanted
from pca_image.codec.adaptive.partition import SHAPES, Grid
from pca_image.codec.adaptive.slopes import add_local_colour
from pca_image.codec.adaptive.steps import Steps
from pca_image.codec.adaptive.tile import Patches
from pca_image.codec.adaptive.transform import project
from pca_image.codec.model import Model
from pca_image.codec.options import Options
from pca_image.codec.search import tree
from pca_image.codec.search.rounding import Rounder, choose_top_k
from pca_image.codec.search.slopes import fit_slopes


@dataclass(frozen=True)
class Plan:
    grid: Grid
    steps: Steps
    slopes: np.ndarray
    cuts: np.ndarray  # (blocks, NODES)
    choices: np.ndarray  # (blocks, NODES)
    fits: Fits


def make_plan(planes: np.ndarray, options: Options, model: Model) -> Plan:
    """Plans planes (channels, H, W) that are measured in steps."""
    grid = Grid(len(planes), planes.shape[1:])
    blocks, steps = grid.to_blocks(planes), Steps.flat(grid)
    slopes = fit_slopes(blocks, grid)
    add_local_colour(blocks, -slopes)
    prices = tree.price_patches(blocks, USE or SHAPES, steps, model, SHAPES if DIRECTIONAL is None else DIRECTIONAL)
    cuts, _ = tree.choose_cuts(prices.costs, tree.node_means(blocks), grid)
    return Plan(grid, steps, slopes, cuts, prices.choices, {})


USE = DIRECTIONAL = None


class PlannedTile:
    """A plan applied to planes: the draft that `code_tile` writes."""

    def __init__(self, planes: np.ndarray, plan: Plan) -> None:
        self.steps, self.slopes, self.fits, self.choices = plan.steps, plan.slopes, plan.fits, plan.choices
        self._blocks = plan.grid.to_blocks(planes)
        add_local_colour(self._blocks, -plan.slopes)
        self.wanted = Wanted(plan.cuts, tree.node_means(self._blocks))

    def coefficients(self, patches: Patches) -> Rounder:
        self.unrounded = project(self._blocks, patches)
        return Rounder(self.unrounded, patches.starts, choose_top_k(self.unrounded, patches.starts))
