"""All that one run of `curve` knows, and the files that it becomes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pca_image.analysis.codec_names import LABELS, SWEEP, codec_named, label_of, rank_of
from pca_image.analysis.curves import Curve, curve_to_json, curves_from_json, mean_curves
from pca_image.analysis.figures.rate_distortion import draw_curves, draw_sweep
from pca_image.analysis.figures.slide import render
from pca_image.analysis.measuring import Settings, method_of
from pca_image.analysis.points import Point, points_from_csv, points_to_csv
from pca_image.errors import OptionError
from pca_image.files.messages import about_file, counted, printable

POINTS_FILE, TABLE_FILE = "points.csv", "bd_rate.csv"
PSNR_FIGURE, SSIM_FIGURE, SWEEP_FIGURE = "rate_distortion", "rate_distortion_ssim", "textbook_sweep"
FIGURE_FORMATS = ("png", "svg")
DEFAULT_ANCHOR = "jpeg"


def is_saved(path: Path) -> bool:
    """Whether an input holds results in place of an image."""
    return path.suffix.lower() in (".csv", ".tsv", ".json")


def image_names(places: dict[Path, Path]) -> dict[Path, str]:
    """What each image is called in the results: its place in its folder, or its path if that is shared."""
    uses = Counter(places.values())
    return {
        path: printable((place if uses[place] == 1 else path).as_posix()) for path, place in places.items()
    }


@dataclass
class Results:
    points: list[Point] = field(default_factory=list)
    published: list[Curve] = field(default_factory=list)

    def load(self, path: Path) -> None:
        with about_file(path):
            if path.suffix.lower() in (".csv", ".tsv"):
                self.points += points_from_csv(path.read_bytes())
            else:
                self.published += curves_from_json(path.read_bytes(), path.stem)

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

    def scope(self) -> str:
        """Which images the mean curves cover."""
        images, covered = {point.image for point in self.points}, mean_curves(self.points)[1]
        if len(covered) in (0, len(images)):
            return next(iter(images)) if len(images) == 1 else f"Mean of {len(images)} images" * bool(images)
        return f"Mean of the {counted(len(covered), 'image')}, of {len(images)}, that every codec has a curve for"

    def data_files(self, settings: Settings) -> Iterator[tuple[str, bytes]]:
        yield POINTS_FILE, points_to_csv(self.points)
        for curve in mean_curves(self.points)[0]:
            if curve.codec in LABELS:
                yield (
                    f"{curve.codec}.json",
                    curve_to_json(curve, f"{method_of(curve.codec, settings)}. {self.scope()}"),
                )

    def figure_files(self, title: str | None) -> Iterator[tuple[str, bytes]]:
        curves = [*mean_curves(self.points)[0], *self.published]
        title = self.scope() if title is None else title
        drawings = {PSNR_FIGURE: partial(draw_curves, curves=curves, measure="psnr_db", title=title)}
        if with_ssim := [curve for curve in curves if curve.ssim]:
            drawings[SSIM_FIGURE] = partial(draw_curves, curves=with_ssim, measure="ssim", title=title)
        if sweep := [point for point in self.points if point.codec == SWEEP]:
            drawings[SWEEP_FIGURE] = partial(draw_sweep, points=sweep)
        for name, drawing in drawings.items():
            for format in FIGURE_FORMATS:
                yield f"{name}.{format}", render(drawing, format)


def planned_files(codecs: Sequence[str], with_ssim: bool) -> list[str]:
    """The files that measuring these codecs will write, so that one in the way stops the run at its start."""
    figures = [PSNR_FIGURE, *[SSIM_FIGURE] * with_ssim, *[SWEEP_FIGURE] * (SWEEP in codecs)]
    names = [f"{figure}.{format}" for figure in figures for format in FIGURE_FORMATS]
    return [POINTS_FILE, TABLE_FILE, *names, *(f"{codec}.json" for codec in codecs if codec != SWEEP)]


def choose_anchor(wanted: str | None, codecs: set[str]) -> str:
    """The codec that `wanted` names; by default JPEG, or else the first peer, or else the first codec."""
    choices = sorted(codecs - {SWEEP}, key=lambda codec: (codec.startswith("pca-"), rank_of(codec)))
    if wanted is None:
        return choices[0] if choices else DEFAULT_ANCHOR
    for choice in choices:
        if choice.lower() == codec_named(wanted).lower():
            return choice
    raise OptionError(f"the anchor must be one of the curves ({', '.join(choices)}), not {wanted!r}")
