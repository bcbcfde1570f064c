"""`pca_image.compress` and `pca_image.decompress`: one file on disk to another."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pca_image.codec.options import Options
from pca_image.files.batch.naming import DECODED, check_pca_name
from pca_image.files.compressing import compressed
from pca_image.files.decompressing import decompressed
from pca_image.files.format_choice import check_output_name, chosen_format, suffix_for
from pca_image.files.output import StrPath, check_output, write_atomically
from pca_image.files.parts import checked_region
from pca_image.files.report import Report
from pca_image.files.traits import traits_of
from pca_image.limits import MAX_PIXELS
from pca_image.workers import Progress


def compress(
    source: StrPath,
    output: StrPath | None = None,
    *,
    metadata: str = "safe",
    frame: int | None = None,
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Writes an image file as a `.pca` file, by default beside it.

    `options` are quality, psnr, size and the others that `help(pca_image)` lists. `metadata` is
    "safe", "all" or "none". An existing output needs `force`. The report is a dict whose keys are
    attributes too, like `compression_ratio`, `psnr_db` and `retained_variance`.
    """
    _require_path(source, "for an array, use pca_image.encode")
    checked = Options(**options)
    if output:
        check_pca_name(output, source)
    settings: dict[str, Any] = {"max_pixels": max_pixels, "threads": threads, "progress": progress}
    convert = partial(compressed, source, checked, metadata=metadata, frame=frame, **settings)
    return _convert_file(source, output or _beside(source, ".pca"), force, convert)


def decompress(
    source: StrPath,
    output: StrPath | None = None,
    *,
    k: int | None = None,
    format: str | None = None,
    region: str | Sequence[int] | None = None,
    salvage: bool = False,
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Writes the image in the `.pca` file `source` as `format`, or as the extension of `output` says.

    `format="original"` is that of the file which was compressed. `region` is (x, y, width, height).
    With `salvage`, a damaged file gives its intact tiles, and the report's `damage` names the others.
    """
    _require_path(source, "for bytes, use pca_image.decode")
    format = chosen_format(format, output)
    if output:
        check_output_name(output, source, format, max_pixels)
    else:
        output = _beside(source, DECODED + suffix_for(source, format, max_pixels))
    part = None if region is None else checked_region(region)
    settings: dict[str, Any] = {"k": k, "max_pixels": max_pixels, "threads": threads, "progress": progress}
    convert = partial(decompressed, source, format, region=part, salvage=salvage, **settings)
    return _convert_file(source, output, force, convert)


def _require_path(source: object, advice: str) -> None:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a file's path, not {type(source).__name__}; {advice}")


def _beside(source: StrPath, ending: str) -> Path:
    return Path(source).parent / (Path(source).stem + ending)


def _convert_file(
    source: StrPath, output: StrPath, force: bool, convert: Callable[[], tuple[bytes, Report]]
) -> Report:
    like = traits_of(source)
    check_output(output, force=force, inputs=[source])
    data, report = convert()
    write_atomically(output, data, force=force, inputs=[source], like=like)
    return Report(report, input=os.fspath(source), output=os.fspath(output))
