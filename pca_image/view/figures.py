"""What the page says of a picture."""

from datetime import datetime
from typing import Any

import numpy as np

from pca_image.analysis.missing import is_missing
from pca_image.files.messages import size_text
from pca_image.files.metadata.names import tag_names
from pca_image.files.picture import Picture
from pca_image.files.report import Report
from pca_image.view.pictures import Opened, Version

NAME_OF_AXIS = {"S": "Band", "C": "Channel", "T": "Time"}
TIMES = " \N{MULTIPLICATION SIGN} "


def about(opened: Opened, version: Version) -> dict[str, Any]:
    samples, sliders = opened.samples, opened.sliders
    width, height = (samples.shape[opened.axes.index(axis)] for axis in "XY")
    is_colour = ("S", 3 + opened.alpha) in zip(opened.axes, samples.shape, strict=True)
    unit, count = ("sample", samples.size) if sliders else ("pixel", width * height)
    figures = {
        "Size": TIMES.join(map(str, [width, height, *sliders.values()])),
        "Samples": f"{'RGB, ' * is_colour}{'alpha, ' * opened.alpha}{samples.dtype.name}",
        "File": size_text(version.size_bytes),
        **(_of_coding(opened.report, unit, count) if opened.report else {"Stored": "in its own format"}),
        "Modified": f"{datetime.fromtimestamp(version.modified_ns // 10**9):%Y-%m-%d %H:%M}",
        "Metadata": ", ".join(tag_names(opened.tags)) or "none",
    }
    return {
        "width": width,
        "height": height,
        "figures": list(figures.items()),
        "notes": opened.notes,
        "sliders": [
            {"name": NAME_OF_AXIS.get(opened.axes[number], "Slice"), "length": length}
            for number, length in sliders.items()
        ],
        "has_window": samples.dtype != bool and (bool(sliders) or samples.dtype != np.uint8),
    }


def data_range(plane: Picture) -> list[float]:
    """The least and the greatest measurement; empty if there is none."""
    values = plane.colour[~is_missing(plane.colour, plane.no_data)]
    return [float(values.min()), float(values.max())] if values.size else []


def _of_coding(report: Report, unit: str, count: int) -> dict[str, str]:
    figures = {
        "Compression ratio": f"{report.compression_ratio:,.2f}",
        f"Bits per {unit}": f"{8 * report.size_bytes / count:,.3f}",
        "PSNR": report.psnr_status if report.psnr_db is None else f"{report.psnr_db:.2f} dB",
    }
    if report.largest_error:
        figures["Largest error"] = f"{report.largest_error:.4g}"
    return figures
