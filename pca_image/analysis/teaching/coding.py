"""Slides on the codec's files: what they decode to, and what they hold."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm, SymLogNorm
from matplotlib.figure import Figure

from pca_image.analysis.figures.panels import colour_bar, error_scale, grid_of_panels, panels, show
from pca_image.analysis.figures.slide import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, legend
from pca_image.analysis.measuring.metrics import error_map
from pca_image.analysis.teaching.subject import Subject
from pca_image.codec.interface import byte_split, patch_map
from pca_image.files.messages import size_text

MOST_WHOLE_SIDE = 1024  # Shrunk to a panel, a larger image would look the same at every k.
CLOSE_UP = 320, 480
MOST_OUTLINED_SIDE = 800  # In a larger image, the outlines of small patches would merge.
LEAST_LABELLED_PERCENT, MOST_BARS = 12, 5
MOST_TICKS = 6
PART_COLOURS = {
    "header": GREY,
    "bases": ORANGE,
    "layout": GREEN,
    "coefficients": BLUE,
    "exact": PURPLE,
    "other": SKY,
}


def draw_reconstructions(figure: Figure, subject: Subject) -> None:
    picture, original = subject.picture, subject.reference.samples
    window, extent = np.s_[:, :], f"{picture.width} x {picture.height} pixels"
    if max(picture.height, picture.width) > MOST_WHOLE_SIDE:
        window, extent = subject.around_spot(CLOSE_UP), f"{extent}, shown in part"
    grid = grid_of_panels(figure, 1 + len(subject.files.top_k), original[window].shape, most_columns=4)
    text = {"fontsize": 14 if grid[0].get_gridspec().ncols < 4 else 11}  # type: ignore[union-attr]
    show(grid[0], subject.shown(original[window]))
    grid[0].set_title(f"Original: {size_text(original.nbytes)} raw\n{extent}", text)
    for axes, file in zip(grid[1:], subject.files.top_k, strict=True):
        show(axes, subject.shown(file.pixels[window]))
        size = f"{file.name}: {len(file.data):,} bytes, ratio {original.nbytes / len(file.data):,.1f}"
        axes.set_title(f"{size}\n{file.psnr_text}, {file.retained_variance:.2%} retained", text)


def draw_errors(figure: Figure, subject: Subject) -> None:
    files = subject.files.rounded, subject.files.adaptive
    row = panels(figure, 2, subject.model.size)
    maps = [error_map(subject.reference.samples, file.pixels) for file in files]
    scale, extend = error_scale(maps)
    for axes, file, errors in zip(row, files, maps, strict=True):
        image = show(axes, errors, **scale)
        axes.set_title(f"{file.name}\n{size_text(len(file.data))}, {file.psnr_text}")
    colour_bar(figure, image, row, "Absolute error in a pixel's worst band (sample values)", extend=extend)


def draw_adaptive_patches(figure: Figure, subject: Subject) -> None:
    patches = patch_map(subject.files.adaptive.data)
    patches = patches[patches.channel == 0]
    size = subject.model.size
    by_size, by_k = panels(figure, 2, size)

    areas, kinds = np.unique(patches.height * patches.width, return_inverse=True)
    scale = BoundaryNorm(np.arange(len(areas) + 1) - 0.5, len(areas))
    colours = colormaps["cividis"].resampled(len(areas))
    image = show(by_size, _painted(patches, kinds, size), smooth=False, cmap=colours, norm=scale)
    every = math.ceil(len(areas) / MOST_TICKS)
    bar = colour_bar(figure, image, [by_size], "Patch area (pixels)")
    bar.set_ticks(range(len(areas))[::every], labels=list(map(str, areas[::every])))
    bar.minorticks_off()
    by_size.set_title(f"Patch sizes in the first channel: {len(patches):,} in all")
    if max(size) <= MOST_OUTLINED_SIDE:
        left, top = patches.left, patches.top
        corners = np.array([[left, top + patches.height], [left, top], [left + patches.width, top]])
        outlines = LineCollection(list(corners.transpose(2, 0, 1)), colors=BLACK, linewidths=0.25)
        by_size.add_collection(outlines, autolim=False)

    most = max(int(patches.k.max()), 1)
    scale_of_k = SymLogNorm(1, linscale=0.3, vmin=0, vmax=most)
    image = show(by_k, _painted(patches, patches.k, size), smooth=False, cmap="viridis", norm=scale_of_k)
    ticks = [k for k in (0, *4 ** np.arange(MOST_TICKS + 1)) if k <= most]
    colour_bar(
        figure, image, [by_k], "Components, k (log scale)", ticks=ticks, format="{x:g}"
    ).minorticks_off()
    by_k.set_title(f"Components kept: {patches.k.mean():.1f} on average")


def _painted(patches: np.ndarray, values: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """An image (H, W) in which each patch has its value."""
    canvas = np.zeros(size, np.int16)
    boxes = patches[["top", "left", "height", "width"]].tolist()
    for (top, left, height, width), value in zip(boxes, values.tolist(), strict=True):
        canvas[top : top + height, left : left + width] = value
    return canvas


def draw_bytes(figure: Figure, subject: Subject) -> None:
    axes = figure.subplots()
    top_k = subject.files.top_k
    files = [
        replace(file, name=f"Textbook, {file.name}") for file in top_k[:: math.ceil(len(top_k) / MOST_BARS)]
    ]
    files += subject.files.rounded, subject.files.adaptive
    splits: list[Counter] = [Counter() for _ in files]
    for split, file in zip(splits, files, strict=True):
        for part, count in byte_split(file.data, subject.max_pixels).items():
            split[part if part in PART_COLOURS else "other"] += count
    sizes = np.array([len(file.data) for file in files])
    present = [part for part in PART_COLOURS if any(split[part] for split in splits)]
    starts, bars = np.zeros(len(files)), []
    for part in present:
        counts = np.array([split[part] for split in splits])
        percents = 100 * counts / sizes
        colour = PART_COLOURS[part]
        bars.append(axes.barh(range(len(files)), percents, left=starts, color=colour, edgecolor="white"))
        texts = [
            size_text(n) if share >= LEAST_LABELLED_PERCENT else ""
            for n, share in zip(counts, percents, strict=True)
        ]
        axes.bar_label(
            bars[-1],
            texts,
            label_type="center",
            color="white" if colour in (BLUE, GREY) else BLACK,
            fontsize=13,
        )
        starts += percents
    labels = [
        f"{file.name}: {file.psnr_text}\n"
        f"{size_text(len(file.data))}, of which bases {size_text(split['bases'])}"
        for file, split in zip(files, splits, strict=True)
    ]
    axes.set_yticks(range(len(files)), labels, fontsize=14)
    axes.set(xlim=(0, 100), xlabel="Share of the file (%)")
    axes.invert_yaxis()
    legend(figure, [bar[0] for bar in bars], list(present), loc="outside upper center", ncols=len(bars))
