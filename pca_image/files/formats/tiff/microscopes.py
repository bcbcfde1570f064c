"""The scale of a specimen, from makers' tags that point into their file and so cannot be copied."""

import json
import struct
from contextlib import suppress
from typing import Any

from tifffile import TiffFile

from pca_image.files.metadata.calibration import DESCRIPTION
from pca_image.files.metadata.directory import Directory, Value
from pca_image.files.metadata.tiff_tags import resolution_tags

_MICRONS_IN = {"nm": 1e-3, "um": 1, "\xb5m": 1, "micron": 1, "microns": 1, "mm": 1e3, "cm": 1e4}


def scale_of(tiff: TiffFile) -> Directory:
    """The pixel size as a resolution, and the rest as a description in tifffile's manner."""
    with suppress(
        ValueError, TypeError, LookupError, ArithmeticError, struct.error
    ):  # None, or a flawed one.
        (width, height), others = _sizes(tiff)
        items = {name: value for name, value in others.items() if value}
        description = {DESCRIPTION: Value.of_text(json.dumps(items | {"unit": "um"}))} if items else {}
        return resolution_tags(width * 1e-4, height * 1e-4) | description
    return {}


def _sizes(tiff: TiffFile) -> tuple[list[float], dict[str, Any]]:
    """A pixel's width and height; then the slices' spacing, and more. Lengths are in micrometres."""
    if lsm := tiff.lsm_metadata:
        width, height, depth = (lsm[f"VoxelSize{axis}"] * 1e6 for axis in "XYZ")
        names = lsm.get("ChannelColors", {}).get("ColorNames")
        return [width, height], {"spacing": depth, "interval_s": lsm.get("TimeIntervall"), "channels": names}
    if (stk := tiff.stk_metadata) and stk["SpatialCalibration"]:
        unit = _MICRONS_IN[stk["CalibrationUnits"].lower()]
        depth = float(stk.get("ZDistance", [0])[-1]) * unit
        return [float(stk[f"{axis}Calibration"]) * unit for axis in "XY"], {"spacing": depth}
    if (series := tiff.metaseries_metadata) and (plane := series["PlaneInfo"])["spatial-calibration-state"]:
        unit = _MICRONS_IN[plane["spatial-calibration-units"].lower()]
        return [plane[f"spatial-calibration-{axis}"] * unit for axis in "xy"], {}
    if olympus := tiff.sis_metadata:
        return [olympus[f"pixelsize{axis}"] * 1e6 for axis in "xy"], {}
    raise LookupError("it has no such tags")
