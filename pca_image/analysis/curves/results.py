"""All that one run of `curve` knows, and the files that it becomes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from pca_image.analysis.curves.bd_table import BdTable, aligned, bd_table
from pca_image.analysis.curves.means import Curve, curve_to_json, curves_from_json, mean_curves, measured_by
from pca_image.analysis.curves.points import Point, points_from_csv, points_to_csv
from pca_image.analysis.curves.rate_distortion import draw_curves
from pca_image.analysis.curves.sweeps import Sweeps
from pca_image.analysis.figures.slide import Drawing
from pca_image.analysis.measuring.array_peers import ARRAY_PEERS
from pca_image.analysis.measuring.codec_names import (
    SWEEP,
    SWEEPS,
    TEXTBOOK,
    codec_named,
    label_of,
    plain_spaces,
    rank_of,
)
from pca_image.analysis.measuring.metrics import METRIC_LABELS, PSNR
from pca_image.analysis.measuring.peers import PEERS
from pca_image.errors import OptionError
from pca_image.files.batch.discovery import is_image
from pca_image.files.messages import about_file, printable

POINTS_FILE, TABLE_FILE = "points.csv", "bd_rate.csv"
FIGURES = {metric: f"rate_distortion_{metric}" for metric in METRIC_LABELS} | {PSNR: "rate_distortion"}
SWEEP_FIGURES = "textbook_sweep", "textbook_patches"
DEFAULT_FORMATS = ("png", "svg")
FIXED_K_NOTE = (
    "Textbook PCA keeps all components here, and varies their rounding. A fixed k costs more: "
    "see textbook_patches."
)
TABLE_SUFFIXES = (".csv", ".tsv")


def is_saved(path: Path) -> bool:
    """Whether an input holds results in place of an image."""
    return path.suffix.lower() in (*TABLE_SUFFIXES, ".json") and not path.is_dir()


def is_measurable(path: Path) -> bool:
    """Whether a file in a folder is an image, and not a figure from an earlier run."""
    is_figure = path.stem in (*FIGURES.values(), *SWEEP_FIGURES) and path.with_name(TABLE_FILE).exists()
    return is_image(path) and not is_figure


def image_names(places: dict[Path, Path]) -> dict[Path, str]:
    """What each image is called in the results: its place in its folder, or its path if that is shared."""
    uses = Counter(places.values())
    return {
        path: printable(plain_spaces((place if uses[place] == 1 else path).as_posix()))
        for path, place in places.items()
    }


@dataclass
class Results:
    points: list[Point] = field(default_factory=list)
    published: list[Curve] = field(default_factory=list)

    def load(self, path: Path) -> None:
        with about_file(path):
            if path.suffix.lower() in TABLE_SUFFIXES:
                self.points += points_from_csv(path.read_bytes())
            else:
                self.published += curves_from_json(path.read_bytes(), path.stem)

    def keep_only(self, codecs: Sequence[str], sweep: bool) -> None:
        """Drops the saved points of other codecs. No `codecs` stands for all."""
        if codecs:
            self.points = [p for p in self.points if (TEXTBOOK if p.codec in SWEEPS else p.codec) in codecs]
        self.points = [point for point in self.points if sweep or point.codec not in SWEEPS]

    def keep_names_apart(self, to_measure: Iterable[str]) -> None:
        """Renames a published curve whose name is taken, as a published JPEG beside the measured one."""
        taken = {*to_measure, *(point.codec for point in self.points)}
        for index, curve in enumerate(self.published):
            name, number = curve.codec, 1
            while name in taken:
                number += 1
                name = f"{label_of(curve.codec)} ({number})"
            taken.add(name)
            self.published[index] = replace(curve, codec=name)

    def codecs(self) -> set[str]:
        return {point.codec for point in self.points} | {curve.codec for curve in self.published}

    def drop_if_same(self, codec: str, other: str) -> None:
        """Drops a codec whose files all have the sizes of another's."""
        own, others = (
            [(p.image, p.setting, p.size_bytes) for p in self.points if p.codec == name]
            for name in (codec, other)
        )
        if own == others:
            self.points = [point for point in self.points if point.codec != codec]

    def default_anchor(self) -> str:
        """JPEG, or else SZ3, or else the first peer or codec; of those that have every metric, if any do."""
        holders: list = [*self.points, *self.published]
        metrics = self.metrics()
        codecs = {each.codec for each in holders if all(getattr(each, name) is not None for name in metrics)}
        order = ["jpeg", *ARRAY_PEERS, *PEERS]
        return min(
            codecs or self.codecs(),
            key=lambda codec: (
                order.index(codec) if codec in order else len(order),
                codec in SWEEPS,
                rank_of(codec),
            ),
        )

    def metrics(self) -> list[str]:
        """PSNR, and those that were measured; or that published curves have, if there are no points."""
        holders: Sequence = self.points or self.published
        return [name for name in METRIC_LABELS if any(getattr(each, name) is not None for each in holders)]

    def tables(self, anchor: str) -> list[BdTable]:
        return [bd_table(self.points, self.published, anchor, metric) for metric in self.metrics()]

    def paragraphs(self, anchor: str, each_k: bool) -> Iterator[list[str]]:
        yield from (list(table.lines()) for table in self.tables(anchor))
        sweeps = Sweeps(self.points, anchor)
        yield list(sweeps.bd_rate_lines())
        if each_k:
            yield list(sweeps.k_lines())
        rows = [
            [label_of(curve.codec), *(f"{1000 * fmean(seconds):,.1f}" for seconds in (encode, decode))]
            for curve in mean_curves(self.points)[0]
            if (encode := curve.encode_seconds) and (decode := curve.decode_seconds)
        ]
        if rows:
            heading = "CPU time for one image, the mean over each codec's settings"
            yield [heading, *aligned([["codec", "encode (ms)", "decode (ms)"], *rows])]

    def scope(self, metric: str = PSNR) -> str:
        """Which images the mean curves cover."""
        images = sorted({point.image for point in self.points})
        covered = mean_curves(measured_by(self.points, metric))[1]
        if 0 < len(covered) < len(images):
            return f"Mean of {len(covered)} of {len(images)} images: those that every codec has a curve for"
        return f"Mean of {len(images)} images" if len(images) > 1 else "".join(images)

    def data_files(self, methods: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """Every point, and the curves of the codecs just measured, whose `methods` are known."""
        yield POINTS_FILE, points_to_csv(self.points)
        for curve in mean_curves(self.points)[0]:
            if method := methods.get(curve.codec):
                yield f"{curve.codec}.json", curve_to_json(curve, f"{method}. {self.scope()}")

    def drawings(self, anchor: str, title: str | None, remark: str = "") -> dict[str, Drawing]:
        """By their files' names. `remark` follows the default title."""
        drawings: dict[str, Drawing] = {}
        sweeps = Sweeps(self.points, anchor)
        for metric in self.metrics():
            curves = [*mean_curves(measured_by(self.points, metric))[0], *self.published]
            drawings[FIGURES[metric]] = partial(
                draw_curves,
                curves=[curve for curve in curves if getattr(curve, metric)],
                metric=metric,
                title=self.scope(metric) + remark if title is None else title,
                note=FIXED_K_NOTE if sweeps.by_k and TEXTBOOK in self.codecs() else "",
            )
        if sweeps.by_k:
            drawings.update(
                zip(SWEEP_FIGURES, (sweeps.draw_against_k, sweeps.draw_against_rate), strict=True)
            )
        return drawings


def planned_files(codecs: Sequence[str], metrics: Sequence[str], formats: Sequence[str]) -> list[str]:
    """The files that measuring these codecs may write, so that one in the way stops the run at its start."""
    figures = [FIGURES[metric] for metric in (PSNR, *metrics)]
    if SWEEP in codecs:
        figures += SWEEP_FIGURES
    names = [f"{figure}.{format}" for figure in figures for format in formats]
    return [POINTS_FILE, TABLE_FILE, *names, *(f"{codec}.json" for codec in codecs if codec not in SWEEPS)]


def named_anchor(text: str, codecs: set[str]) -> str:
    choices = sorted(codecs - set(SWEEPS), key=rank_of)
    for choice in choices:
        if choice.lower() == codec_named(text).lower():
            return choice
    raise OptionError(f"the anchor must be one of the curves ({', '.join(choices)}), not {text!r}")
