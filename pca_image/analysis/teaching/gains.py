"""Slides on what PCA is worth: beside JPEG, and use by use."""

import numpy as np
from matplotlib.figure import Figure

from pca_image.analysis.figures.panels import outline, show
from pca_image.analysis.figures.slide import BLUE, GREY, SKY, VERMILION, remark
from pca_image.analysis.teaching.subject import Subject
from pca_image.codec.interface import patch_map
from pca_image.files.messages import size_text

CLOSE_UP = 96, 80
# In the order of a patch's `kind`.
KINDS = {
    "Cosines": GREY,
    "Cosines, in another order": GREY,
    "Built in: PCA of other photographs": SKY,
    "Fitted: PCA of this image": VERMILION,
}


def _part_of(figure: Figure, subject: Subject) -> Subject:
    if (part := subject.part) is not subject:
        figure.suptitle(
            f"Measured on a part of {part.picture.width} x {part.picture.height} pixels", color=GREY
        )
    return part


def draw_contest(figure: Figure, subject: Subject) -> None:
    subject = _part_of(figure, subject)
    original, place = subject.reference.samples, subject.around_spot(CLOSE_UP)
    columns = [(f"Original\n{original.nbytes:,} bytes\n", original)]
    columns += [
        (f"{file.name}\n{len(file.data):,} bytes\n{file.psnr_text}", file.pixels)
        for file in subject.files.contest()
    ]
    heights = [np.clip(len(part) / part.shape[1], 0.3, 1.3) for part in (original, original[place])]
    grid = figure.subplots(2, len(columns), height_ratios=heights)
    figure.set_layout_engine("compressed", w_pad=0.03)
    for (whole, close), (title, pixels) in zip(grid.T, columns, strict=True):
        show(whole, subject.shown(pixels))
        show(close, subject.shown(pixels[place]))
        whole.set_title(title, fontsize=12)
        whole.set_axis_off()
        close.set_axis_off()
    outline(grid[0, 0], *place)


def draw_gains(figure: Figure, subject: Subject) -> None:
    subject = _part_of(figure, subject)
    column = figure.subplots(1 + subject.files.has_patches, squeeze=False)[:, 0]
    by_stage, by_kind = column[0], column[-1]
    if stages := subject.files.stages():
        sizes = np.array(list(stages.values()))
        changes = ["", *(f": {change:+z.1%}" for change in sizes[1:] / sizes[:-1] - 1)]
        bars = by_stage.barh(list(stages), sizes, color=[GREY, *[BLUE] * len(changes[1:])])
        by_stage.bar_label(
            bars, [size_text(size) + text for size, text in zip(sizes, changes, strict=True)], padding=6
        )
        by_stage.set(xlim=(0, 1.25 * sizes.max()), xticks=[])
        by_stage.set_title(
            f"Bytes at equal {subject.files.adaptive.psnr_text}, and the change from the bar above"
        )
    else:
        remark(by_stage, "The image is too plain for sizes at equal PSNR to mean anything.")

    if subject.files.has_patches:
        patches = patch_map(subject.files.adaptive.data)
        areas = np.bincount(patches.kind, patches.height * patches.width, len(KINDS))
        by_kind.bar_label(
            by_kind.barh(list(KINDS), areas / areas.sum(), color=list(KINDS.values())),
            fmt="{:.1%}",
            padding=6,
        )
        by_kind.set(
            xlim=(0, 1.25), xticks=[], title="The share of the samples that each kind of patch basis codes"
        )
    for axes in column:
        axes.invert_yaxis()
        axes.spines["bottom"].set_visible(False)
