"""The slide of eigenvalues, for patches, spectra and whole pictures alike."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pca_image.analysis.figures.slide import (
    BLACK,
    BLUE,
    GREEN,
    MARKERS,
    ORANGE,
    VERMILION,
    heading,
    legend,
    log_ticks,
    whole_ticks,
)
from pca_image.analysis.teaching.patch_model import components_for

MARKED_SHARES = {0.8: GREEN, 0.95: ORANGE, 0.99: VERMILION}
MOST_MARKERS = 64


def draw_variances(
    figure: Figure,
    eigenvalues: np.ndarray,
    cumulative: np.ndarray,
    subject: str,
    ks: Sequence[int] = (),
    unit: str = "sample values",
) -> None:
    """Marks what some shares need, and the share that a single k retains."""
    falling, rising = figure.subplots(1, 2)
    numbers, retained = np.arange(1, len(eigenvalues) + 1), 100 * cumulative
    look = {"color": BLUE, "marker": "o" if len(numbers) <= MOST_MARKERS else "", "markersize": 5}
    falling.plot(numbers, eigenvalues, **look)
    falling.set(yscale="log", xlabel="Component, strongest first", ylabel=f"Eigenvalue ({unit}²)")
    heading(falling, f"Eigenvalues ({subject})")
    log_ticks(falling.yaxis)
    whole_ticks(falling.xaxis, most=6)

    rising.plot(numbers, retained, **look)
    marks, labels = [], []
    for number, (share, colour) in enumerate(MARKED_SHARES.items()):
        k = components_for(share, cumulative)
        rising.axhline(100 * share, color=colour, linestyle="--", linewidth=1.5)
        style = {"marker": MARKERS[number + 1], "markersize": 12, "color": colour, "linestyle": "--"}
        marks += rising.plot(k, 100 * share, **style)
        rising.vlines(k, 100 * share, retained[k - 1], color=colour, linewidth=1.5)
        labels.append(f"{share:.0%} needs k = {k}")
    if len(ks) == 1:
        k = min(ks[0], len(numbers))
        marks += rising.plot(k, retained[k - 1], "*", color=BLACK, markersize=16)
        labels.append(f"k = {k} retains {retained[k - 1]:.2f}%")
    # The legend's corner stays free of the curve and of the lowest mark.
    rising.set_ylim(np.clip(retained[0] - 5, 0, 68), 101)
    rising.set_xscale("log", base=2)
    rising.xaxis.set_major_formatter("{x:g}")
    rising.set(xlabel="Components kept, k", ylabel="Retained variance (%)")
    heading(rising, "Cumulative variance")
    legend(rising, marks[::-1], labels[::-1], loc="lower right")
    for axes in falling, rising:
        axes.grid()
