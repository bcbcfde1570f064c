"""Textbook PCA by patch shape: against k, and against the rate, where shapes can be compared fairly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pca_image.analysis.curves.bd_table import aligned, bd_table
from pca_image.analysis.curves.means import by_setting, grouped, mean_curves, mean_of
from pca_image.analysis.curves.points import Point
from pca_image.analysis.curves.rate_distortion import AXIS_LABELS, RATE_LABEL
from pca_image.analysis.figures.slide import COLOURS, GREY, MARKERS, caption, legend, log_ticks, shortened
from pca_image.analysis.measuring.codec_names import ADAPTIVE, STEP_SWEEP, SWEEP, TEXTBOOK, label_of
from pca_image.analysis.measuring.metrics import PSNR

WAYS = {"k": "The top k components, rounded finely", "step": "All components, rounded more or less coarsely"}
K_COLUMNS = {
    "bytes": ("size_bytes", ",.0f"),
    "ratio": ("compression_ratio", ".2f"),
    "PSNR (dB)": (PSNR, ".2f"),
    "retained variance": ("retained_variance", ".3%"),
}
WHY_BOTH = (
    "One k for all patches spends bytes on exact scores of flat patches, and cuts detail off the busy ones. "
    'Rounding lets each patch keep what it needs. The curve "Textbook PCA" is the second way, at 8 x 8.'
)


@dataclass(frozen=True)
class Sweeps:
    points: Sequence[Point]  # Of all codecs.
    anchor: str

    @cached_property
    def by_k(self) -> dict[str, list[Point]]:
        groups = grouped((point for point in self.points if point.codec == SWEEP), lambda p: p.patch or "")
        return {patch: groups[patch] for patch in sorted(groups, key=lambda patch: (len(patch), patch))}

    @cached_property
    def _as_codecs(self) -> list[Point]:
        """Each way and patch shape as a codec of its own, like "k 8", and the anchor if it is a peer."""
        ways = {SWEEP: "k", STEP_SWEEP: "step", TEXTBOOK: "step"}
        points = [
            replace(point, codec=f"{ways[point.codec]} {point.patch}")
            for point in self.points
            if point.codec in ways and point.patch in self.by_k
        ]
        is_peer = self.anchor not in (ADAPTIVE, TEXTBOOK)
        return points + [point for point in self.points if is_peer and point.codec == self.anchor]

    @cached_property
    def _rates(self) -> dict[str, str]:
        table = bd_table(self._as_codecs, [], self.anchor)
        return {name: f"{fmean(rates):+.0f}%" for name in table.codecs if (rates := table.percents(name))}

    def k_lines(self) -> Iterator[str]:
        """The table that a lab report needs."""
        rows = [
            [
                _patch_label(patch),
                str(group[0].k),
                *(format(mean_of(group, name), form) for name, form in K_COLUMNS.values()),
            ]
            for patch, points in self.by_k.items()
            for group in by_setting(points)
        ]
        if rows:
            yield f"Textbook PCA at each k, on {self._subject()}"
            yield from aligned([["", "k", *K_COLUMNS], *rows])

    def bd_rate_lines(self) -> Iterator[str]:
        if self._rates:
            yield f"Textbook PCA against {label_of(self.anchor)}: bytes at equal PSNR, by what sets the size"
            rows = [
                [_patch_label(patch), *(self._rates.get(f"{way} {patch}", "none") for way in WAYS)]
                for patch in self.by_k
            ]
            yield from aligned([["", "k", "rounding"], *rows])

    def draw_against_k(self, figure: Figure) -> None:
        measures = PSNR, "compression_ratio", "retained_variance"
        row = dict(zip(measures, figure.subplots(1, 3), strict=True))
        for measure, axes in row.items():
            scale = 100 if measure == "retained_variance" else 1
            for number, points in enumerate(self.by_k.values()):
                steps = sorted((group[0].k, scale * mean_of(group, measure)) for group in by_setting(points))
                axes.plot([k for k, _ in steps], [value for _, value in steps], **_look(number))
            axes.set_xscale("log", base=2)
            axes.set(xlabel="Components kept, k", ylabel=AXIS_LABELS[measure])
            axes.xaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_major_locator(MaxNLocator(6))
            axes.grid()
        if any(point.compression_ratio for points in self.by_k.values() for point in points):
            row["compression_ratio"].set_yscale("log")
            log_ticks(row["compression_ratio"].yaxis)
        labels = list(map(_patch_label, self.by_k))
        legend(figure, list(row[PSNR].lines), labels, loc="outside upper center", ncols=min(len(labels), 4))
        caption(
            figure,
            f"Textbook PCA on {self._subject()}: each further component buys quality with bytes. "
            "Small patches look better at one k only as they store more numbers; "
            "textbook_patches compares at equal rate.",
        )

    def draw_against_rate(self, figure: Figure) -> None:
        curves = {curve.codec: curve for curve in mean_curves(self._as_codecs)[0]}
        row = figure.subplots(1, 2, sharex=True, sharey=True)
        for axes, (way, title) in zip(row, WAYS.items(), strict=True):
            labels = []
            for number, patch in enumerate(self.by_k):
                if curve := curves.get(name := f"{way} {patch}"):
                    axes.plot(curve.bits_per_pixel, curve.psnr_db, **_look(number))
                    labels.append(
                        _patch_label(patch) + (f": {self._rates[name]}" if name in self._rates else "")
                    )
            if curve := curves.get(self.anchor):
                axes.plot(curve.bits_per_pixel, curve.psnr_db, color=GREY, linestyle="--", zorder=1)
                labels.append(shortened(label_of(self.anchor), 20))
            axes.set(xscale="log", xlabel=RATE_LABEL, title=title)
            axes.grid()
            against = f"Bytes against {shortened(label_of(self.anchor), 20)}" if self._rates else None
            if labels:
                legend(axes, list(axes.lines), labels, loc="upper left", title=against, alignment="left")
        row[0].set_ylabel(AXIS_LABELS[PSNR])
        log_ticks(row[0].xaxis, most=5)
        caption(figure, f"Two ways to set the size, on {self._subject()}. {WHY_BOTH}")

    def _subject(self) -> str:
        images = sorted({point.image for points in self.by_k.values() for point in points})
        return shortened(images[0], 30) if len(images) == 1 else f"{len(images)} images, averaged"


def _look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[(-1 - 3 * number) % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def _patch_label(patch: str) -> str:
    if patch == "row":
        return "Whole rows"
    height, _, width = shortened(patch, 9).partition("x")
    return f"{height} x {width or height} patches"
