"""Fits PCA bases to a tile's own patches, for every channel and shape, and keeps those that pay.

The main basis of a channel and shape serves every patch that names no other. Local bases are found
as in k-means: patches choose the basis that codes them cheapest, and each basis is refitted to its patches.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pca_image.codec.adaptive.bases import RotationFit
from pca_image.codec.adaptive.choices import (
    FIRST_LOCAL,
    MOST_FIT_ENTRIES,
    BasisKey,
    Fit,
    Fits,
    matrix_entries,
)
from pca_image.codec.adaptive.partition import NODES
from pca_image.codec.adaptive.spectrum import SpectrumFit
from pca_image.codec.model import Model
from pca_image.codec.patches import Shape
from pca_image.codec.search import cost, jacobi, scan_orders, spectrum, tree
from pca_image.codec.search.candidates import LEAST_PATCHES, Candidates, Group
from pca_image.codec.search.effort import Effort
from pca_image.pca import PCA

MAIN_SUPPORT, MAIN_ROUNDS = 35, 2
LOCAL_SUPPORT, LOCAL_ROUNDS = 135, 20
LEAST_TO_TURN = 24
LEAST_SAVING = 0.005  # Of the tile's cost, for local bases to be kept.
LEAST_SHARE = 0.03  # Of the tile's cost, for a channel or a group to get local bases.
TEXTURE_SHAPE = 32, 32
LEAST_TEXTURE_GAIN = 0.075
LEAST_FLAT_SHARE = 0.2
PATCHES_PER_LOCAL = 80
MOST_SEEDS = 16
SEED_SUPPORT = 9
LOCAL_BITS = 2.5


class Offer(NamedTuple):
    """Local bases for one channel and shape, with all the patches that might use them."""

    group: Group
    coordinates: np.ndarray
    plain_costs: np.ndarray
    fits: list[Fit]


def fit_bases(candidates: Candidates, model: Model, effort: Effort) -> Fits:
    """The fitted bases. Leaves `candidates` with the prices and cuts that use them."""
    offers = _texture_offers(candidates) if effort.local_rounds else []
    if effort.local_rounds and not offers and (effort.always_local or _looks_drawn(candidates)):
        offers = _cluster_offers(candidates, model)
    fits = _settle(candidates, offers, model, effort.local_rounds) if offers else {}
    for channel, shape, ids in candidates.groups_in_use(least=1):
        ids = ids[candidates.prices.choices.take(ids) == 0]
        stride = len(ids) * shape[0] * shape[1] // effort.fitted_pixels + 1
        if len(ids) and (fit := _fit_main(candidates.coordinates(shape, ids[::stride]), model, shape)):
            fits[BasisKey(channel, shape, 0)] = fit
    return fits


def texture_share(candidates: Candidates, fits: Fits) -> float:
    """The share of a tile's cost that lies in patches with a spectrum's basis."""
    if not (keys := {key for key, fit in fits.items() if isinstance(fit, SpectrumFit)}):
        return 0
    textured = sum(
        candidates.cost_of(ids[candidates.prices.choices.take(ids) >= FIRST_LOCAL])
        for channel, shape, ids in candidates.groups_in_use(least=1)
        if BasisKey(channel, shape, FIRST_LOCAL) in keys
    )
    return textured / (candidates.total_cost + 1)


def _fit_main(rows: np.ndarray, model: Model, shape: Shape) -> RotationFit | None:
    """The cosine basis, turned towards the rows' eigenvectors and sorted by eigenvalue, as far as pays."""
    scan_order, leading = scan_orders.best_scan_order(rows, shape), rows[:, :MAIN_SUPPORT]
    turned = jacobi.fit_basis(leading, model, shape, 0, MAIN_ROUNDS) if len(rows) >= LEAST_TO_TURN else None
    if turned and _worth(leading, turned) > 0:
        return replace(turned, scan_order=scan_order)
    return RotationFit(model.basis(shape, 0), 0, [], scan_order) if scan_order else None


def _texture_offers(candidates: Candidates) -> list[Offer]:
    offers, grid = [], candidates.grid
    channel_of = grid.origins[0].take(candidates.leaves // NODES)
    shares = np.bincount(channel_of, candidates.prices.costs.take(candidates.leaves)) / (
        candidates.total_cost + 1
    )
    for channel in np.flatnonzero(shares > 0.15)[:3].tolist():
        group = candidates.whole_group(channel, TEXTURE_SHAPE)
        if len(group.ids) >= LEAST_PATCHES:
            blocks = candidates.blocks[np.unique(group.ids // NODES)]
            if (levels := spectrum.texture_levels(blocks, LEAST_TEXTURE_GAIN)) is not None:
                offers.append(_offer(candidates, group, [SpectrumFit(TEXTURE_SHAPE, levels)]))
    return offers


def _looks_drawn(candidates: Candidates) -> bool:
    """Text and diagrams repeat a few forms, so local bases pay. Their busy patches are partly flat."""
    small = [group for group in candidates.groups_in_use() if max(group.shape) <= 8]
    if sum(candidates.cost_of(group.ids) for group in small) < 0.15 * candidates.total_cost or not small:
        return False
    _, shape, ids = max(small, key=lambda group: len(group.ids))
    return float(np.mean(np.abs(np.diff(candidates.pixels(shape, ids))) < 1e-3)) > LEAST_FLAT_SHARE


def _cluster_offers(candidates: Candidates, model: Model) -> list[Offer]:
    offers = []
    for channel, shape, ids in candidates.groups_in_use():
        if candidates.cost_of(ids) > LEAST_SHARE * candidates.total_cost and max(shape) <= 16:
            rows, choices = candidates.coordinates(shape, ids), candidates.prices.choices.take(ids)
            fits = [
                _fit_local(rows[members], model, shape, int(np.bincount(choices[members]).argmax()))
                for members in _clusters(rows)
            ]
            offers.append(
                _offer(candidates, candidates.whole_group(channel, shape), [fit for fit in fits if fit])
            )
    return offers


def _offer(candidates: Candidates, group: Group, fits: list[Fit]) -> Offer:
    rows = candidates.coordinates(group.shape, group.ids)
    return Offer(group, rows, cost.vector_costs(rows), fits)


def _fit_local(rows: np.ndarray, model: Model, shape: Shape, start: int) -> RotationFit | None:
    return jacobi.fit_basis(rows[:, :LOCAL_SUPPORT], model, shape, start, LOCAL_ROUNDS)


def _clusters(rows: np.ndarray) -> list[np.ndarray]:
    """Keeps halving the largest cluster, along the first principal component of its patches' forms."""
    leading = rows[:, :SEED_SUPPORT]
    unit = leading / np.sqrt(np.vecdot(leading, leading) + 1)[:, None]
    first, second = np.triu_indices(unit.shape[1])
    forms = unit[:, first] * unit[:, second]  # A patch and its negative want the same basis.
    clusters = [np.arange(len(rows))]
    for _ in range(min(len(rows) // PATCHES_PER_LOCAL, MOST_SEEDS) - 1):
        members = clusters.pop()
        scores = PCA(1).fit(forms[members[:: len(members) // 500 + 1]]).transform(forms[members])[:, 0]
        clusters = sorted([*clusters, members[scores > 0], members[scores <= 0]], key=len)
    return [members for members in clusters if len(members) >= 8]


def _settle(candidates: Candidates, offers: list[Offer], model: Model, rounds: int) -> Fits:
    """Lets patches and bases adapt to each other, and keeps the result if it beats the built-in bases."""
    built_in, built_in_cost = candidates.prices, candidates.total_cost
    for remaining in reversed(range(rounds)):
        candidates.adopt(_priced_with(built_in, offers))
        for offer in offers:
            offer.fits[:] = _revised(offer, candidates, built_in, model if remaining else None)
    candidates.adopt(_priced_with(built_in, offers))
    fits = {
        BasisKey(offer.group.channel, offer.group.shape, FIRST_LOCAL + index): fit
        for offer in offers
        for index, fit in enumerate(offer.fits)
    }
    saved = built_in_cost - candidates.total_cost - sum(map(_stored_bits, fits.values()))
    if (
        saved > LEAST_SAVING * built_in_cost
        and sum(map(matrix_entries, fits.values())) < MOST_FIT_ENTRIES // 2
    ):
        return fits
    candidates.adopt(built_in)
    return {}


def _priced_with(built_in: tree.Prices, offers: list[Offer]) -> tree.Prices:
    prices = tree.Prices(built_in.costs.copy(), built_in.choices.copy())
    for (_, _, ids), rows, plain_costs, fits in offers:
        if fits:
            costs = (
                plain_costs
                - [jacobi.gains(rows, fit.basis) for fit in fits]
                + LOCAL_BITS
                + np.log2(len(fits))
            )
            better = costs.min(axis=0) < built_in.costs.take(ids)
            prices.costs.put(ids[better], costs.min(axis=0)[better])
            prices.choices.put(ids[better], FIRST_LOCAL + costs.argmin(axis=0)[better])
    return prices


def _revised(offer: Offer, candidates: Candidates, built_in: tree.Prices, model: Model | None) -> list[Fit]:
    """The bases that pay. Given a model, each is first refitted to the patches that chose it."""
    _, shape, ids = offer.group
    choices = candidates.prices.choices.take(ids) * np.isin(ids, candidates.leaves)
    saved, kept = built_in.costs.take(ids) - candidates.prices.costs.take(ids), []
    for index, fit in enumerate(offer.fits):
        members = np.flatnonzero(choices == FIRST_LOCAL + index)
        rows, gain = offer.coordinates[members], saved[members].sum() - _stored_bits(fit)
        if model and len(members) >= 8 and isinstance(fit, RotationFit):
            refitted = _fit_local(rows, model, shape, fit.start_choice)
            if refitted and (more := _worth(rows, refitted) - _worth(rows, fit)) > 0:
                fit, gain = refitted, gain + more
        if gain > 0:
            kept.append(fit)
    return kept


def _stored_bits(fit: Fit) -> float:
    return spectrum.SPECTRUM_BITS if isinstance(fit, SpectrumFit) else jacobi.rotation_bits(fit)


def _worth(rows: np.ndarray, fit: Fit) -> float:
    return float(jacobi.gains(rows, fit.basis).sum()) - _stored_bits(fit)
