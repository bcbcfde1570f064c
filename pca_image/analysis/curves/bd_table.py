"""BD-rates of every codec against an anchor: for each image, then averaged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from pca_image.analysis.curves.bd_rate import BdRate, bd_rate
from pca_image.analysis.curves.means import Curve, curve_of, grouped, mean_curves, measured_by
from pca_image.analysis.curves.points import Point, csv_bytes
from pca_image.analysis.measuring.codec_names import SWEEPS, label_of, rank_of
from pca_image.analysis.measuring.metrics import METRIC_LABELS, PSNR
from pca_image.files.report import Report

LEFT_OUT, NO_ANCHOR, NO_OVERLAP, EXACT = "left out", "no anchor", "no overlap", "exact"
Cell = BdRate | str  # A rate, or why there is none.


@dataclass(frozen=True)
class BdTable:
    metric: str
    anchor: str
    by_image: dict[str, dict[str, Cell]]
    published: dict[str, Cell]  # These have no images, so they meet the anchor's mean curve.

    @property
    def codecs(self) -> list[str]:
        return list(next(iter(self.by_image.values()), {}))

    def percents(self, codec: str) -> list[float]:
        return [cell.percent for row in self.by_image.values() if isinstance(cell := row[codec], BdRate)]

    def lines(self) -> Iterator[str]:
        if self.codecs or self.published:
            anchor, metric = label_of(self.anchor), METRIC_LABELS[self.metric]
            yield f"BD-rate against {anchor}: bytes at equal {metric}; negative is smaller"
        if self.codecs:
            rows = [[image, *map(_text, row.values())] for image, row in self.by_image.items()]
            yield from aligned(
                [["image", *map(label_of, self.codecs)], *rows, ["mean", *map(self._mean, self.codecs)]]
            )
        if self.codecs and self.published:
            yield ""
        if self.published:
            rows = [[label_of(codec), _text(cell)] for codec, cell in self.published.items()]
            yield from aligned([["codec", "on mean curves"], *rows])

    def _mean(self, codec: str) -> str:
        percents, images = self.percents(codec), len(self.by_image)
        if not percents:
            return "none"
        mean = f"{fmean(percents):+.1f}%"
        return mean if len(percents) == images else f"{mean} ({len(percents)} of {images})"

    def cells(self) -> Iterator[tuple[str, str, tuple]]:
        """Each image and codec, with its percent, the two ends of its range, and a note."""
        for image, row in [*self.by_image.items(), ("mean curve", self.published)]:
            for codec, cell in row.items():
                yield image, codec, (*cell, "") if isinstance(cell, BdRate) else (None, None, None, cell)
        for codec in self.codecs:
            if percents := self.percents(codec):
                note = f"{len(percents)} of {len(self.by_image)} images"
                yield "mean", codec, (fmean(percents), None, None, note)


def columns_of(metric: str) -> list[str]:
    if metric == PSNR:
        return ["bd_rate_percent", "from_db", "to_db", "note"]
    return [f"{metric}_{name}" for name in ("bd_rate_percent", "from", "to", "note")]


def rows_of(tables: Sequence[BdTable]) -> list[Report]:
    """A row for each image and codec, with four columns for each table's metric."""
    empty = dict.fromkeys(column for table in tables for column in columns_of(table.metric))
    rows: dict[tuple[str, str], Report] = {}
    for table in tables:
        for image, codec, values in table.cells():
            row = rows.setdefault(
                (image, codec), Report(image=image, codec=codec, anchor=table.anchor, **empty)
            )
            row.update(zip(columns_of(table.metric), values, strict=True))
    return list(rows.values())


def tables_to_csv(tables: Sequence[BdTable]) -> bytes:
    columns = (column for table in tables for column in columns_of(table.metric))
    header = ["image", "codec", "anchor", *columns]
    return csv_bytes([header, *(row.values() for row in rows_of(tables))])


def bd_table(points: Sequence[Point], published: Sequence[Curve], anchor: str, metric: str = PSNR) -> BdTable:
    points = measured_by(points, metric)
    published = [curve for curve in published if getattr(curve, metric)]
    means = {curve.codec: curve for curve in [*published, *mean_curves(points)[0]]}

    def cell(curves: dict[str, Curve], codec: str) -> Cell:
        if codec not in curves:
            return LEFT_OUT
        if anchor not in curves:
            return NO_ANCHOR
        is_exact = min(curves[codec].psnr_db) == math.inf
        return bd_rate(curves[anchor], curves[codec], metric) or (EXACT if is_exact else NO_OVERLAP)

    if anchor in {curve.codec for curve in published}:
        return BdTable(metric, anchor, {}, {codec: cell(means, codec) for codec in means if codec != anchor})
    codecs = sorted({point.codec for point in points} - {anchor, *SWEEPS}, key=rank_of)
    by_image = {}
    for image, own in grouped(points, lambda p: p.image).items():
        curves = {
            codec: curve_of(codec, [[point] for point in group])
            for codec, group in grouped(own, lambda p: p.codec).items()
        }
        by_image[image] = {codec: cell(curves, codec) for codec in codecs}
    return BdTable(metric, anchor, by_image, {curve.codec: cell(means, curve.codec) for curve in published})


def _text(cell: Cell) -> str:
    return f"{cell.percent:+.1f}%" if isinstance(cell, BdRate) else cell


def aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
