"""The adaptive encoder's decisions for one tile. A plan is small, and serves nearby steps too."""

from dataclasses import dataclass

import numpy as np

from pca_image.codec.adaptive.choices import Fits
from pca_image.codec.adaptive.outline import Tools
from pca_image.codec.adaptive.partition import Grid
from pca_image.codec.adaptive.slopes import add_local_colour
from pca_image.codec.adaptive.steps import Steps
from pca_image.codec.model import Model
from pca_image.codec.options import Options
from pca_image.codec.search import tree
from pca_image.codec.search.candidates import Candidates
from pca_image.codec.search.conditional import price_conditionally, trial_planes
from pca_image.codec.search.effort import Effort, effort_for
from pca_image.codec.search.fitting import fit_bases, texture_share
from pca_image.codec.search.rounding import DENSE, SPARSE, Rounding
from pca_image.codec.search.slopes import fit_slopes, no_slopes

MOSTLY = 0.5


@dataclass(frozen=True)
class Plan:
    grid: Grid
    tools: Tools
    steps: Steps
    slopes: np.ndarray
    cuts: np.ndarray  # (blocks, NODES)
    leaves: np.ndarray  # The ids of the patches that the cuts end in,
    choices: np.ndarray  # and the basis of each.
    fits: Fits
    rounding: Rounding


def make_plan(planes: np.ndarray, model: Model, options: Options, steps: Steps | None = None) -> Plan:
    """Analyses planes (channels, H, W) that are measured in steps."""
    effort, grid = effort_for(options, len(planes)), Grid(len(planes), planes.shape[1:])
    slopes = fit_slopes(grid.to_blocks(planes), grid) if effort.slopes else no_slopes(grid)
    blocks, steps = blocks_of(planes, slopes, grid), steps or Steps.flat(grid)

    def plan_with(effort: Effort) -> Plan:
        tools = Tools(True, effort.ac_prediction, bool(effort.conditional))
        plain = effort._replace(directional=[]) if tools.conditional else effort
        prices = tree.price_patches(blocks, steps, model, plain)
        candidates = Candidates(blocks, grid, steps, prices, effort.cut_bits)
        tree.try_more_directions(prices, candidates.leaves, model)
        if tools.conditional:
            trial = trial_planes(candidates, model)
            candidates.adopt(price_conditionally(candidates, trial, model.conditional, effort.conditional))
        fits = fit_bases(candidates, tools.model(model), effort) if options.fit else {}
        rounding = effort.rounding
        if texture_share(candidates, fits) > MOSTLY:
            # Exact eigenvectors of noise leave nothing to predict, and suit textbook PCA's coder.
            if tools.conditional:
                return plan_with(effort._replace(conditional=[]))
            tools, rounding = Tools(), DENSE if rounding == SPARSE else rounding
        choices = candidates.prices.choices.take(candidates.leaves)
        return Plan(grid, tools, steps, slopes, candidates.cuts, candidates.leaves, choices, fits, rounding)

    return plan_with(effort)


def blocks_of(planes: np.ndarray, slopes: np.ndarray, grid: Grid) -> np.ndarray:
    """What is left to code after local colour, as (blocks, BLOCK, BLOCK)."""
    if slopes.any():
        planes = planes.copy()
        add_local_colour(planes, -slopes)
    return grid.to_blocks(planes)
