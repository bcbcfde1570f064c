"""A codec for zarr 3. An entry point registers it, so a reader of such a store need not import it.

To change a part of a chunk, zarr decodes the chunk and encodes all of it again, which would add a second
error to the samples that stay. So a lossy chunk keeps its old bytes, and gains a patch of the new samples,
unless it is its size that was promised.
"""

import asyncio
import io
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer

import pca_image
from pca_image.codec.header import SAMPLE_TYPES
from pca_image.codec.options import Options
from pca_image.errors import FormatError
from pca_image.limits import MAX_AXES

NAME = "pca_image"


@dataclass(frozen=True)
class PCACodec(ArrayBytesCodec):
    """Stores each chunk as a `.pca` file. It takes the keywords of `encode`, and by default is lossless."""

    keywords: tuple[tuple[str, Any], ...]
    is_fixed_size = False

    def __init__(self, *, alpha: bool = False, **options: Any) -> None:
        checked = Options(**options)
        keywords = {name: getattr(checked, name) for name in options} | ({"alpha": True} if alpha else {})
        # A store must not lose data in some chunks because they happen to look like photographs.
        if checked.bound is None and not checked.asks_for_loss:
            keywords["lossless"] = True
        if checked.no_data is not None and not math.isfinite(checked.no_data):
            del keywords["no_data"]  # JSON cannot hold it, and it needs no declaring.
        object.__setattr__(self, "keywords", tuple(sorted(keywords.items())))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": NAME, "configuration": dict(self.keywords)}

    def validate(self, *, shape: tuple[int, ...], dtype: Any, chunk_grid: Any) -> None:
        if (native := dtype.to_native_dtype()).newbyteorder("=") not in SAMPLE_TYPES:
            raise FormatError(f"{native} is not supported; samples must be real numbers of up to 64 bits")

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("a chunk's size depends on its samples")

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        shape, dtype = _image_shape(chunk_spec.shape), chunk_spec.dtype.to_native_dtype()
        patches = _unpacked(chunk_data.to_bytes(), len(shape))
        samples, _ = await asyncio.to_thread(_laid_out, patches, shape, dtype)
        chunk = samples.reshape(chunk_spec.shape).view(_Decoded)
        chunk.origin = (shape, dtype), patches
        return chunk_spec.prototype.nd_buffer.from_numpy_array(chunk)

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        data = await asyncio.to_thread(self._encoded, chunk_data.as_numpy_array(), chunk_spec.fill_value)
        return chunk_spec.prototype.buffer.from_bytes(data)

    def _encoded(self, chunk: np.ndarray, fill_value: np.generic) -> bytes:
        samples = np.asarray(chunk).reshape(_image_shape(chunk.shape))
        keywords: dict[str, Any] = dict(self.keywords, max_pixels=math.inf, threads=1)
        is_exact = keywords.get("lossless") or keywords.get("max_error") == 0
        # zarr pads a chunk with the fill value, which must not set its range. A bound needs no range,
        # and there 0, zarr's default, is more likely a value than a mark.
        if not is_exact and (fill_value != 0 or "max_error" not in keywords):
            keywords.setdefault("no_data", fill_value.item() + 0)  # The sum makes a bool a number.
        kind, patches = chunk.origin if isinstance(chunk, _Decoded) else (None, [])
        promises_size = keywords.get("size") or keywords.get("ratio")
        if is_exact or promises_size or kind != (samples.shape, samples.dtype):
            return pca_image.encode(samples, **keywords)
        return _packed(_patched(patches, samples, keywords))


class _Patch(NamedTuple):
    """A `.pca` file of a box within a chunk. Its masked samples are those of the patches before it."""

    corner: tuple[int, ...]
    data: bytes


class _Decoded(np.ndarray):
    """A chunk that remembers its shape, type and patches, also in the copy that zarr changes."""

    origin: tuple[tuple | None, list[_Patch]]

    def __array_finalize__(self, source: np.ndarray | None) -> None:
        self.origin = getattr(source, "origin", (None, []))


def _laid_out(
    patches: list[_Patch], shape: tuple[int, ...], dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """A chunk's samples, and for each the number of the patch that gave it."""
    samples, sources = np.empty(shape, dtype), np.full(shape, -1, np.min_scalar_type(-len(patches) - 1))
    for number, (corner, data) in enumerate(patches):
        image = pca_image.open(data, max_pixels=math.inf, threads=1)
        box = tuple(slice(start, start + size) for start, size in zip(corner, image.shape, strict=False))
        if (image.shape, image.dtype) != (samples[box].shape, dtype.newbyteorder("=")):
            raise FormatError(f"a chunk holds {image.dtype} {image.shape}, not the store's {dtype} {shape}")
        part = image[...]
        np.copyto(samples[box], part, where=~np.ma.getmask(part))
        np.copyto(sources[box], number, where=~np.ma.getmask(part))
    if sources.min() < 0:
        raise FormatError(f"a chunk does not fill the store's shape {shape}")
    return samples, sources


def _patched(patches: list[_Patch], samples: np.ndarray, keywords: dict[str, Any]) -> list[_Patch]:
    """Those of `patches` that still give some of `samples`, and a new one for the others."""
    old, sources = _laid_out(patches, samples.shape, samples.dtype)
    stays = (old == samples) | (np.isnan(old) & np.isnan(samples))
    kept = [patches[number] for number in np.unique(sources[stays])]
    if stays.all():
        return kept
    box = []
    for axis in range(samples.ndim):
        is_whole = axis == samples.ndim - 1 and keywords.get("alpha")  # Its last band must stay last.
        (changed,) = np.nonzero(~np.moveaxis(stays, axis, 0).all(tuple(range(1, samples.ndim))))
        box.append(slice(0, None) if is_whole else slice(changed[0], changed[-1] + 1))
    part, mask = samples[tuple(box)], stays[tuple(box)]
    if mask.any():  # Samples under a mask are stored too, so they become zeros.
        part = np.ma.masked_array(np.where(mask, part.dtype.type(0), part), mask)
    return [*kept, _Patch(tuple(int(span.start) for span in box), pca_image.encode(part, **keywords))]


def _packed(patches: list[_Patch]) -> bytes:
    """One patch as it is. Several make a ZIP file, in which each is named by its number and its corner."""
    if len(patches) == 1:
        return patches[0].data
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        for number, (corner, data) in enumerate(patches):
            archive.writestr(ZipInfo(".".join(map(str, (number, *corner, "pca")))), data)
    return stream.getvalue()


def _unpacked(data: bytes, ndim: int) -> list[_Patch]:
    if not data.startswith(b"PK"):
        return [_Patch((0,) * ndim, data)]
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            return [
                _Patch(tuple(map(int, name.split(".")[1:-1])), archive.read(name))
                for name in archive.namelist()
            ]
    except (BadZipFile, ValueError, EOFError, RuntimeError) as error:
        raise FormatError(f"a chunk is damaged ({error})") from error


def _image_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A chunk may have any number of axes, and a `.pca` file 2 to 5."""
    if len(shape) > MAX_AXES:
        return math.prod(shape[: 1 - MAX_AXES]), *shape[1 - MAX_AXES :]
    return (1,) * (2 - len(shape)) + shape
