"""Quality against bits per pixel."""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from matplotlib.figure import Figure

from pca_image.analysis.curves.bd_rate import levels_of
from pca_image.analysis.curves.means import Curve
from pca_image.analysis.figures import slide
from pca_image.analysis.figures.slide import (
    COLOURS,
    GREY,
    MARKERS,
    caption,
    heading,
    legend,
    log_ticks,
    remark,
    shortened,
)
from pca_image.analysis.measuring.codec_names import ADAPTIVE, LABELS, TEXTBOOK, label_of
from pca_image.analysis.measuring.metrics import MS_SSIM, PSNR, SSIM, SSIMULACRA2

RATE_LABEL = "Rate (bits per pixel, log scale)"
AXIS_LABELS = {
    PSNR: "PSNR (dB)",
    SSIM: "SSIM (1 is identical)",
    MS_SSIM: "MS-SSIM (dB): -10 log10(1 - score)",
    SSIMULACRA2: "SSIMULACRA2 (90 looks identical)",
    "compression_ratio": "Compression ratio (raw bytes / file bytes)",
    "retained_variance": "Retained variance (%)",
}
MOST_TITLE, MOST_LABEL, LEGEND_ROWS = 70, 26, 18
# The array peers seldom share a plot with JPEG, WebP and AVIF, whose colours they take.
LOOKS = {
    ADAPTIVE: (slide.VERMILION, "o", "-"),
    TEXTBOOK: (slide.ORANGE, "s", "-"),
    "jpeg": (slide.BLACK, "v", "-"),
    "jpeg444": (slide.BLACK, "<", "--"),
    "webp": (slide.GREEN, "^", "-"),
    "jpeg2000": (slide.PURPLE, "D", "-"),
    "jpegxl": (slide.SKY, "P", "-"),
    "avif": (slide.BLUE, "X", "-"),
    "sz3": (slide.BLACK, ">", "-."),
    "sperr": (slide.BLUE, "p", "-."),
    "zfp": (slide.GREEN, "h", "-."),
}


def draw_curves(figure: Figure, curves: Sequence[Curve], metric: str, title: str, note: str = "") -> None:
    axes = figure.subplots()
    heading(axes, shortened(title, MOST_TITLE), fontsize=18)
    if not curves:
        return remark(axes, "Every point is exact, so there is no curve to plot.")
    others = count()
    lines = []
    for curve in curves:
        scores = levels_of(curve, metric) if metric == MS_SSIM else getattr(curve, metric)
        lines += axes.plot(curve.bits_per_pixel, scores, **_look(curve.codec, others))
    axes.set(xscale="log", xlabel=RATE_LABEL, ylabel=AXIS_LABELS[metric])
    if metric == SSIMULACRA2 and axes.get_ylim()[0] < 0 < axes.get_ylim()[1] - 50:
        points = (point for c in curves for point in zip(c.bits_per_pixel, c.ssimulacra2 or (), strict=True))
        rates = (rate for rate, score in points if score > 0)
        axes.set(ylim=(0, 100), xlim=(min(rates) / 1.5, None))
    if note:
        caption(figure, note)
    log_ticks(axes.xaxis)
    axes.grid()
    labels = [shortened(label_of(curve.codec), MOST_LABEL) for curve in curves]
    legend(figure, lines, labels, loc="outside right center", ncols=math.ceil(len(lines) / LEGEND_ROWS))


def _look(codec: str, others: Iterator[int]) -> dict[str, Any]:
    """A codec keeps its colour and marker in every plot; published curves are dotted."""
    if codec not in LABELS:
        number = next(others)
        colours = (GREY, *COLOURS[2:])
        # Each round of the markers starts one further on, so that it pairs them with other colours.
        marker = MARKERS[(len(COLOURS) + number + number // len(MARKERS)) % len(MARKERS)]
        return {
            "color": colours[number % len(colours)],
            "marker": marker,
            "linestyle": ":",
            "fillstyle": "none",
        }
    colour, marker, dashes = LOOKS[codec]
    weight = {"linewidth": 3, "zorder": 3} if codec in (ADAPTIVE, TEXTBOOK) else {"linewidth": 1.6}
    return {"color": colour, "marker": marker, "linestyle": dashes, "markersize": 7, **weight}
