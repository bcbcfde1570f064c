"""PNG. libpng decodes the pixels; the chunks around them, and all of writing, are done here."""

import io
import logging
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import BinaryIO

import imagecodecs
import numpy as np

from pca_image.files.formats import Request, check_metadata_size, whole_file
from pca_image.files.formats.output_formats import original_code
from pca_image.files.formats.png_tags import chunks_of, tags_in_chunks
from pca_image.files.formats.samples import grey_if_colourless, laid_over, strips
from pca_image.files.picture import Picture

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_IHDR = struct.Struct(">IIBBBBB")
_PALETTE = 3
_COLOUR_TYPE_OF_CHANNELS = {1: 0, 2: 4, 3: 2, 4: 6}
_PIXEL_CHUNKS = {"IHDR", "PLTE", "tRNS", "IDAT", "IEND", "acTL", "fcTL", "fdAT", "iDOT"}
# A chunk whose name ends in a capital depends on the pixels. These still hold if their kind stays the same.
_COPIED_CHUNKS = {"bKGD", "sBIT", "pCAL", "sCAL", "sTER", "tIME"}
_FRAME = struct.Struct(">4x4I4xBB")  # Width, height, left, top, what happens after it, and how it is laid on.
_CLEAR, _RESTORE = 1, 2
_UP_FILTER, _AVERAGE_FILTER = 2, 3

Chunks = list[tuple[str, memoryview]]


def read(stream: BinaryIO, request: Request) -> Picture:
    stream.seek(len(_SIGNATURE) + 4)
    if stream.read(4) != b"IHDR":
        raise ValueError("it does not start with IHDR")
    width, height, depth, colour_type, *_ = _IHDR.unpack(stream.read(_IHDR.size))
    request.check_size(width, height)
    chunks, left_out = _chunks(memoryview(whole_file(stream)))
    names = [name for name, _ in chunks]
    frames = names.count("fcTL") if "acTL" in names else 0
    frame = request.frame_among(max(frames, 1))
    if frames > 1:
        pixels = _animation_frame(chunks, frame)
    else:
        pixels = _decoded(chunks, width, height, [data for name, data in chunks if name == "IDAT"])
        left_out += ["other frames"] * ("fdAT" in names)
    if depth == 1 and pixels.ndim == 2:
        pixels = pixels > 0
    metadata = [(name, bytes(data)) for name, data in chunks if name not in _PIXEL_CHUNKS]
    keeps_kind = depth >= 8 and colour_type != _PALETTE and "tRNS" not in names and frames <= 1
    tags, unkept = tags_in_chunks(metadata, _COPIED_CHUNKS if keeps_kind else {"tIME"})
    picture = Picture(pixels, pixels.shape[2:] in ((2,), (4,)), tags, original=original_code("png"))
    picture = picture.leaving_out(*left_out, *unkept)
    return grey_if_colourless(picture) if colour_type == _PALETTE else picture


def _chunks(data: memoryview) -> tuple[Chunks, list[str]]:
    """The sound chunks, and the names of what else there is.

    This checks that the pixels are whole: imagecodecs corrupts Python's memory when libpng gives up.
    """
    chunks: Chunks = []
    rest, total, name, others = data[len(_SIGNATURE) :], 0, "", []
    while name != "IEND":
        end = 8 + int.from_bytes(rest[:4])
        if len(rest) < end + 4:
            raise EOFError("its last chunk is missing")
        name = bytes(rest[4:8]).decode("latin-1")
        if name not in _PIXEL_CHUNKS:
            check_metadata_size(total := total + end)
        is_sound = zlib.crc32(rest[4:end]) == int.from_bytes(rest[end : end + 4])
        if is_sound and (name in _PIXEL_CHUNKS or re.fullmatch("[a-z][a-zA-Z]{3}", name)):
            chunks.append((name, rest[8:end]))
        elif name in _PIXEL_CHUNKS or name[0].isupper():
            raise ValueError(f"its {name} chunk is unknown, or has a wrong checksum")
        else:
            others.append("a damaged chunk")
        rest = rest[end + 4 :]
    return chunks, others + ["data after the picture"] * bool(bytes(rest).strip(b"\0\r\n"))


def _decoded(chunks: Chunks, width: int, height: int, parts: list[memoryview]) -> np.ndarray:
    """libpng is shown the pixels alone, so that it cannot stumble over metadata."""
    header = struct.pack(">II", width, height) + chunks[0][1][8:]
    palette = [(name, data) for name, data in chunks if name in ("PLTE", "tRNS")]
    file = io.BytesIO()
    _write_chunks(file, [("IHDR", header), *palette, *(("IDAT", part) for part in parts), ("IEND", b"")])

    def is_news(record: logging.LogRecord) -> bool:
        return "Interlace handling" not in record.getMessage()  # Said of each interlaced file, falsely.

    logger = logging.getLogger("imagecodecs")
    logger.addFilter(is_news)
    try:
        return imagecodecs.png_decode(file.getvalue())
    finally:
        logger.removeFilter(is_news)


def _animation_frame(chunks: Chunks, wanted: int) -> np.ndarray:
    """Each frame is a small image, laid on what the earlier ones left. Pillow does that in 8 bits only."""
    frames: list[tuple[tuple[int, ...], list[memoryview]]] = []
    for name, data in chunks:
        if name == "fcTL":
            frames.append((_FRAME.unpack(data), []))
        elif name in ("IDAT", "fdAT") and frames:  # A picture for viewers that cannot animate is no frame.
            frames[-1][1].append(data[4 * (name == "fdAT") :])
    whole_width, whole_height = struct.unpack_from(">II", chunks[0][1])
    for number, ((width, height, left, top, disposal, blends), parts) in enumerate(frames[: wanted + 1]):
        if left + width > whole_width or top + height > whole_height:
            raise ValueError("a frame lies outside the image")
        frame = _decoded(chunks, width, height, parts)
        if number == 0:
            canvas = np.zeros((whole_height, whole_width, *frame.shape[2:]), frame.dtype)
        area = canvas[top : top + height, left : left + width]
        before = area.copy()
        area[...] = laid_over(frame, area) if blends and frame.shape[2:] in ((2,), (4,)) else frame
        if number < wanted and disposal in (_CLEAR, _RESTORE):
            area[...] = before if disposal == _RESTORE else 0
    return canvas


def write(picture: Picture, stream: BinaryIO, threads: int) -> None:
    depth = 1 if picture.pixels.dtype == bool else 8 * picture.pixels.itemsize
    header = _IHDR.pack(
        picture.width, picture.height, depth, _COLOUR_TYPE_OF_CHANNELS[picture.channels], 0, 0, 0
    )
    chunks = [("IHDR", header)], chunks_of(picture.tags), _pixel_chunks(picture, threads), [("IEND", b"")]
    _write_chunks(stream, chain(*chunks))


def _write_chunks(stream: BinaryIO, chunks: Iterable[tuple[str, bytes | memoryview]]) -> None:
    stream.write(_SIGNATURE)
    for name, data in chunks:
        checksum = zlib.crc32(data, zlib.crc32(name.encode()))
        stream.writelines([len(data).to_bytes(4), name.encode(), data, checksum.to_bytes(4)])


def _pixel_chunks(picture: Picture, threads: int) -> Iterator[tuple[str, bytes]]:
    """Strips are deflated apart; each ends on a whole byte, so they join into one stream.

    That is why libpng does not do this: it is no faster on one core, and cannot use a second.
    """

    def deflated(rows: slice) -> tuple[np.ndarray, bytes]:
        filtered = _filtered(picture, rows)
        # Filtered photographs repeat little but runs, and looking for more takes ten times as long.
        deflater = zlib.compressobj(
            wbits=-15,
            memLevel=9,
            strategy=zlib.Z_RLE if filtered[0, 0] == _AVERAGE_FILTER else zlib.Z_DEFAULT_STRATEGY,
        )
        ending = zlib.Z_FINISH if rows.stop == picture.height else zlib.Z_SYNC_FLUSH
        return filtered, deflater.compress(filtered.data) + deflater.flush(ending)

    zlib_header, checksum = b"\x78\x01", zlib.adler32(b"")
    yield "IDAT", zlib_header
    with ThreadPoolExecutor(threads) as pool:
        for filtered, data in pool.map(deflated, strips(picture.height, picture.width)):
            checksum = zlib.adler32(filtered.data, checksum)
            yield "IDAT", data
    yield "IDAT", checksum.to_bytes(4)


def _filtered(picture: Picture, rows: slice) -> np.ndarray:
    """Each byte less the mean of those to its left and above it, or in flat artwork less the one above.

    Each row starts with its filter's type.
    """
    samples = picture.pixels[max(rows.start - 1, 0) : rows.stop]
    samples = samples.reshape(len(samples), -1)
    if samples.dtype == bool:
        lines = np.packbits(samples, axis=1)
    else:
        lines = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">")).view(np.uint8)
    pixel_bytes = picture.channels * samples.itemsize
    padded = np.pad(lines, ((int(rows.start == 0), 0), (pixel_bytes, 0)))
    left, above = padded[1:, :-pixel_bytes], padded[:-1, pixel_bytes:]
    if np.mean(padded[1::8, pixel_bytes:] == above[::8]) > 0.5:
        return np.pad(padded[1:, pixel_bytes:] - above, ((0, 0), (1, 0)), constant_values=_UP_FILTER)
    mean = (left & above) + ((left ^ above) >> 1)  # Rounded down, and without overflow.
    return np.pad(padded[1:, pixel_bytes:] - mean, ((0, 0), (1, 0)), constant_values=_AVERAGE_FILTER)
