"""Two images beside their error: whole, then enlarged at the worst place, then band by band."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pca_image.analysis.display import Tones, tones_of, with_gaps_marked
from pca_image.analysis.figures.panels import error_scale, label_in_pixels, outline, show
from pca_image.analysis.figures.slide import BLUE, VERMILION, caption, shortened, whole_ticks
from pca_image.analysis.measuring.damage import Place
from pca_image.analysis.measuring.metrics import Errors, Reference, colour_bands, error_map
from pca_image.analysis.missing import is_missing
from pca_image.analysis.reading import band_name
from pca_image.analysis.scale import as_type
from pca_image.files.picture import Picture

MOST_NAME, MOST_NAMED_BANDS = 24, 4
PANEL_INCHES, TEXT_INCHES, PLOT_INCHES = 3.3, 1.35, 3.6


@dataclass(frozen=True)
class SideBySide:
    reference: Reference
    other: Picture
    errors: Errors
    place: Place
    names: Sequence[str]
    window: Tones | None  # The user's.

    def draw(self, figure: Figure, text: str) -> None:
        original, place = self.reference.picture, self.place
        whole = np.s_[0 : original.height, 0 : original.width]
        parts = whole, (place.rows, place.columns)
        inches = [
            PANEL_INCHES * np.clip((rows.stop - rows.start) / (columns.stop - columns.start), 0.4, 1.2)
            for rows, columns in parts
        ]
        if original.colours > 1:
            inches.append(PLOT_INCHES - TEXT_INCHES)
        figure.set_figheight(sum(inches) + TEXT_INCHES * len(inches) + 0.8)
        grid = figure.add_gridspec(len(inches), 3, height_ratios=inches)
        rows = [[figure.add_subplot(grid[row, column]) for column in range(3)] for row in range(2)]

        shown = "" if self._bands == slice(None) else f"\n{band_name(original, self._bands.start)}"
        titles = [shortened(name, MOST_NAME) for name in self.names]
        self._draw_row(figure, rows[0], whole, self._whole_tones(), [*titles, "Error"], shown)
        self._draw_row(
            figure, rows[1], parts[1], self._close_tones(), ["Worst place"] * 2 + ["Error there"], shown
        )
        for axes in rows[0]:
            outline(axes, *parts[1])
        if original.colours > 1:
            self._draw_bands(*grid[2, :].subgridspec(1, 2).subplots(sharex=True, squeeze=False)[0])
        if is_missing(self.reference.samples, original.no_data).any():
            text += "\nMissing samples are pale blue."
        caption(figure, text)

    @cached_property
    def _bands(self) -> slice:
        band = self.place.band
        return slice(None) if band is None or self.reference.picture.colours == 1 else slice(band, band + 1)

    def _picture(self, picture: Picture, part: tuple) -> Picture:
        """A part of the bands shown, with the original's type where its tones are those of a picture."""
        original = self.reference.picture
        is_whole = self._bands == slice(None)
        pixels = picture.bands[part] if is_whole else picture.bands[part][..., self._bands]
        if self.reference.is_picture and original.pixels.dtype.kind == "u" and pixels.dtype.kind == "f":
            pixels = as_type(np.nan_to_num(pixels), original.pixels.dtype)
        tags = replace(picture.tags, axes="YXS", calibration=original.tags.calibration)
        return Picture(pixels, picture.alpha and is_whole, tags)

    def _whole_tones(self) -> Tones:
        if self.place.sliver:
            return self.window or self.place.sliver.tones
        return self.window or tones_of(self._picture(self.reference.picture, np.s_[:, :]))

    def _close_tones(self) -> Tones:
        is_photograph = self.place.band is None and not self.place.sliver
        return self.window or (self._whole_tones() if is_photograph else self.place.tones)

    def _draw_row(
        self, figure: Figure, row: list[Axes], part: tuple, tones: Tones, titles: list[str], shown: str
    ) -> None:
        corner, pair = (part[0].start, part[1].start), (self.reference.picture, self.other)
        pictures = [self._picture(picture, part) for picture in pair]
        ends = f"black {tones.low:zg}, white {tones.high:zg}"
        window = "\n" + (ends if len(ends) <= MOST_NAME + 4 else ends.replace(", ", "\n"))
        for axes, picture, title in zip(row, pictures, titles, strict=False):
            show(axes, with_gaps_marked(picture, tones), corner=corner)
            axes.set_title(title + window if tones.stretched else title, fontsize=14)

        place = (*part, self._bands)
        errors = error_map(self.reference.samples[place], colour_bands(self.other)[place])
        if self.reference.missing is not None:
            errors[self.reference.missing[place].all(axis=2)] = 0
        scale, extend = error_scale([errors])
        image = show(row[2], errors, corner=corner, **scale)
        figure.colorbar(image, cax=row[2].inset_axes((1.05, 0, 0.05, 1)), extend=extend, format="{x:g}")
        row[2].set_title(titles[2] + shown, fontsize=14)
        for axes in row:
            label_in_pixels(axes, errors.shape, corner)
        for axes in row[1:]:
            axes.set(ylabel="", yticks=[])

    def _draw_bands(self, absolute: Axes, relative: Axes) -> None:
        original, deviations = self.reference.picture, self.reference.deviations
        shares = 100 * self.errors.rms / np.where(deviations > 0, deviations, np.nan)
        numbers, are_named = np.arange(len(shares)), len(shares) <= MOST_NAMED_BANDS
        for axes, name, values, colour, shift in (
            (absolute, "Largest", self.errors.largest, VERMILION, -0.2),
            (absolute, "RMS", self.errors.rms, BLUE, 0.2),
            (relative, "RMS", shares, BLUE, 0),
        ):
            if are_named:
                bars = axes.bar(numbers + shift, np.nan_to_num(values), 0.4, color=colour, label=name)
                axes.bar_label(bars, fmt="{:.0f}" if np.max(values) >= 100 else "{:.2g}", fontsize=11)
            else:
                axes.plot(
                    values, color=colour, label=name, linewidth=1.5, marker="o" if len(numbers) < 20 else ""
                )
        for axes, title in (absolute, "Error"), (relative, "RMS error (% of the band's deviation)"):
            if are_named:
                axes.set_xticks(
                    numbers, [band_name(original, band) for band in numbers.tolist()], fontsize=11
                )
            else:
                axes.axvline(self._bands.start, color="black", linestyle=":", linewidth=1.5, label="Shown")
                axes.set_xlabel("Plane, from 0" if original.is_stack else "Band, from 0")
                whole_ticks(axes.xaxis, most=6)
            axes.set_ylim(0, (1.5 if axes is absolute else 1.15) * axes.get_ylim()[1])
            axes.set_title(title, fontsize=14)
            axes.yaxis.set_major_formatter("{x:g}")
        absolute.legend(loc="upper center", ncols=3, fontsize=12, borderpad=0)
