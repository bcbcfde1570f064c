"""What a file holds, and where its bytes went."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from pca_image.codec import container, exact
from pca_image.codec.adaptive.choices import BasisKey
from pca_image.codec.arithmetic import own_arithmetic
from pca_image.codec.arrays.tile import TileCoder
from pca_image.codec.arrays.transform import code_bases
from pca_image.codec.entropy.counting import CountingReader
from pca_image.codec.header import ARRAY
from pca_image.codec.patch_map import KINDS, read_patches
from pca_image.codec.stored import StoredImage
from pca_image.limits import MAX_PIXELS

_PARTS = (
    "bases",
    "masks",
    "layout",
    "coefficients",
    "corrections",
    "plain bits",
    "flat artwork",
    "exact",
    "thumbnail",
    "metadata",
)
_EXACT_SECTIONS = (
    container.ALPHA,
    container.OUTLIERS,
    container.ASIDE_VALUE,
    container.ASIDE_VALUES,
    container.MASK,
    container.PLAIN,
)


@own_arithmetic()
def describe(data: bytes, max_pixels: float = MAX_PIXELS, details: bool = True) -> dict[str, Any]:
    """What `info` shows. Without `details`, a textbook file's coefficients are not read."""
    file = StoredImage(data, max_pixels)
    header, size = file.header, Counter[bytes]()
    for sections in file.file.shared, *map(file.file.tile, range(len(file.windows))):
        size.update({tag: len(payload) for tag, payload in sections.items()})
    if header.in_patches:
        split, found = _of_patches(file, size, details)
    elif header.mode == ARRAY:
        split, found = _of_array(file, size)
    else:
        photographs, artwork = (
            size[container.PHOTOGRAPH],
            size[container.STRIPS] + size[container.WEBP] + size[container.JPEG_XL],
        )
        split, found = (
            {"layout": size[container.REGION], "coefficients": photographs, "flat artwork": artwork},
            {},
        )
    split = {"bases": 0, "coefficients": 0} | split
    split["exact"] = split.get("exact", 0) + sum(size[tag] for tag in _EXACT_SECTIONS)
    split["masks"] = size[container.ASIDE] + size[container.FILL]
    split |= {"thumbnail": len(file.file.preview), "metadata": len(header.metadata)}
    split = {
        name: split[name]
        for name in _PARTS
        if split.get(name) or name in ("bases", "coefficients", "metadata")
    }
    return {
        "format_version": header.version,
        "mode": header.mode,
        "model": header.model,
        "step": header.step,
        "tiles": len(file.windows),
        "no_data": None if header.no_data is None else header.no_data.item(),
        "bytes": {"header": len(data) - sum(split.values()), **split},
        "colour_pca": bool(size[container.COLOUR]),
        "basis_shares": {},
        "channel_details": [],
        "axis_details": [],
    } | found


def _of_array(file: StoredImage, size: Counter[bytes]) -> tuple[dict[str, int], dict[str, Any]]:
    header, bases, bits = file.header, file.axis_bases, Counter[object]()
    samples, kept = Counter[str](), np.zeros(len(header.shape), int)
    for index in range(len(file.windows)):
        sections, shape, method = file.file.tile(index), file.planes_shape(index), "LZMA"
        if container.PLAIN not in sections:
            reader = CountingReader({}, container.section(sections, container.TILE))
            tile = TileCoder(reader, shape, exact.ExactParts(sections, shape, header).seen, header).code(
                bases
            )
            bits.update(reader.bits)
            method = "separable" if tile.kept else "interpolation" if tile.layout.top else "constant"
            kept = np.maximum(kept, tile.kept or 0)
        samples[method] += math.prod(shape)
    axes = []
    if bases:
        reader = CountingReader({}, file.file.shared[container.AXES])
        code_bases(reader, file.planes_shape(0), None)
        for index, number in enumerate((*header.order[2:], *header.order[:2])):
            axis = bases.axes[index]
            axes.append(
                {
                    "axis": number,
                    "length": header.shape[number],
                    "block": axis.block,
                    "fitted_components": len(axis.mirrors),
                    "kept_components": int(kept[index]),
                    "eigenvalues": sorted(bases.eigenvalues[index].tolist(), reverse=True),
                    "bytes": round(reader.bits[index] / 8),
                }
            )
    split = {
        topic: int(bits[topic] / 8)
        for topic in ("layout", "coefficients", "corrections", "plain bits", "exact")
    }
    shares = {method: count / samples.total() for method, count in samples.items()}
    return split | {"bases": size[container.AXES]}, {
        "basis_shares": shares,
        "axis_details": sorted(axes, key=lambda axis: axis["axis"]),
    }


def _of_patches(
    file: StoredImage, size: Counter[bytes], details: bool
) -> tuple[dict[str, int], dict[str, Any]]:
    header = file.header
    totals: dict[tuple, Counter] = defaultdict(Counter)  # By channel, height, width and kind.
    side_bits: dict[object, float] = defaultdict(float)
    for index in range(len(file.windows) if details or not header.textbook else 0):
        patches, bits, kinds = read_patches(file, index)
        _add_patches(totals, patches, (header.height, header.width))
        for topic, count in bits.items():
            if isinstance(topic, BasisKey):
                totals[topic.channel, *topic.shape, kinds[topic]]["bits"] += round(count)
            side_bits["bases" if isinstance(topic, BasisKey) else topic] += count
    if header.textbook and details:
        vectors = [len(basis.vector_numbers) + 1 for basis in file.bases]
        for (channel, *_), total in totals.items():
            total["bits"] = 8 * size[container.BASES] * vectors[channel] // sum(vectors)

    patch_bases = round(side_bits["bases"] / 8)
    layout = round(sum(side_bits[topic] for topic in ("steps", "cuts", "slopes", "choices")) / 8)
    split = {
        "bases": size[container.COLOUR] + size[container.BASES] + patch_bases,
        "layout": layout,
        "coefficients": size[container.TILE] - patch_bases - layout,
    }
    return split, {
        "basis_shares": _shares(totals),
        "channel_details": [_channel(totals, channel) for channel in range(header.colour_channels) if totals],
    }


def _add_patches(totals: dict[tuple, Counter], patches: np.ndarray, size: tuple[int, int]) -> None:
    groups = patches[["channel", "height", "width", "kind", "basis"]]
    starts = np.flatnonzero(np.concatenate([[True], groups[1:] != groups[:-1]]))
    rows = np.minimum(patches["height"], size[0] - patches["top"])
    samples = rows * np.minimum(patches["width"], size[1] - patches["left"])
    for start, stop in zip(starts, [*starts[1:], len(patches)], strict=True):
        *key, basis = groups[start].tolist()
        k, covered = int(patches["k"][start:stop].sum()), int(samples[start:stop].sum())
        totals[tuple(key)].update(
            {"patches": int(stop - start), "k": k, "samples": covered, ("basis", basis): 1}
        )


def _shares(totals: dict[tuple, Counter]) -> dict[str, float]:
    """The share of all samples that each kind of basis codes."""
    samples = [
        sum(t["samples"] for key, t in totals.items() if key[-1] == kind) for kind in range(len(KINDS))
    ]
    return {name: count / sum(samples) for name, count in zip(KINDS, samples, strict=True) if sum(samples)}


def _channel(totals: dict[tuple, Counter], channel: int) -> dict[str, Any]:
    shapes = sorted({key[1:3] for key in totals if key[0] == channel}, key=lambda s: (-s[0] * s[1], s))
    sizes, whole = [], Counter()  # type: ignore[var-annotated]
    for shape in shapes:
        keys = {name: (channel, *shape, kind) for kind, name in enumerate(KINDS)}
        kinds = {name: totals[key] for name, key in keys.items() if key in totals}
        both = sum(kinds.values(), Counter())
        whole += both
        bases = [
            {
                "kind": kind,
                "bases": sum(isinstance(name, tuple) for name in total),
                "patches": total["patches"],
                "bytes": round(total["bits"] / 8),
            }
            for kind, total in kinds.items()
        ]
        sizes.append(
            {
                "patch": f"{shape[0]}x{shape[1]}",
                "patches": both["patches"],
                "mean_k": _mean_k(both),
                "bases": bases,
            }
        )
    return {"mean_k": _mean_k(whole), "patch_sizes": sizes}


def _mean_k(total: Counter) -> float:
    return total["k"] / max(total["patches"], 1)
