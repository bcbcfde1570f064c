"""Rate-distortion curves: means over images, and the JSON form in which CompressAI publishes them."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

from pca_image.analysis.curves.points import Point
from pca_image.analysis.measuring.array_peers import ARRAY_PEERS
from pca_image.analysis.measuring.codec_names import SWEEPS, codec_named, label_of, rank_of
from pca_image.analysis.measuring.peers import PEERS
from pca_image.errors import FormatError
from pca_image.files.messages import printable

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Curve:
    """Points in order of rising rate."""

    codec: str
    bits_per_pixel: Sequence[float]
    psnr_db: Sequence[float]
    ssim: Sequence[float] | None = None
    ms_ssim: Sequence[float] | None = None
    ssimulacra2: Sequence[float] | None = None
    encode_seconds: Sequence[float] | None = None
    decode_seconds: Sequence[float] | None = None


# Each list's keys in a JSON file. CompressAI has called some by two names.
JSON_KEYS = {
    "bits_per_pixel": ("bpp",),
    "psnr_db": ("psnr-rgb", "psnr"),
    "ssim": ("ssim",),
    "ms_ssim": ("ms-ssim-rgb", "ms-ssim"),
    "ssimulacra2": ("ssimulacra2",),
    "encode_seconds": ("encoding_time",),
    "decode_seconds": ("decoding_time",),
}


def grouped(points: Iterable[Point], key: Callable[[Point], Key]) -> dict[Key, list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return dict(groups)


def measured_by(points: Iterable[Point], metric: str) -> list[Point]:
    return [point for point in points if getattr(point, metric) is not None]


def mean_of(points: Sequence[Point], name: str) -> float:
    """The mean of one field; not finite if a point lacks it or is exact."""
    return fmean(math.nan if (value := getattr(point, name)) is None else value for point in points)


def by_setting(points: Sequence[Point]) -> list[list[Point]]:
    """One codec's points at each setting that all of its images have, since no other mean is comparable."""
    images = len({point.image for point in points})
    return [group for group in grouped(points, lambda p: p.setting).values() if len(group) == images]


def mean_curves(points: Iterable[Point]) -> tuple[list[Curve], list[str]]:
    """Each codec's mean at each setting, and the images that the means cover: the same for all curves.

    An exact point has no PSNR to average. A codec that shares no image with the others gets no curve.
    """
    by_codec = grouped((point for point in points if point.codec not in SWEEPS), lambda p: p.codec)
    # Where the array peers took every image, a picture codec that took only some does not narrow the mean.
    every = {point.image for own in by_codec.values() for point in own}
    all_arrays = any(_lossy_images(by_codec.get(codec, [])) == every for codec in ARRAY_PEERS)
    shared: set[str] = set()
    codecs = []
    for codec in sorted(by_codec, key=rank_of):
        images = _lossy_images(_commonest_kind(by_codec[codec]))
        narrows = all_arrays and codec in PEERS and images != every
        if not narrows and (overlap := images & (shared or images)):
            shared = overlap
            codecs.append(codec)
    curves = [_mean_curve(codec, [p for p in by_codec[codec] if p.image in shared]) for codec in codecs]
    return [curve for curve in curves if curve.psnr_db], sorted(shared)


def _commonest_kind(points: list[Point]) -> list[Point]:
    """Pictures are measured by quality, and data by PSNR. Only the points of one kind can be averaged."""
    kinds = grouped(points, lambda p: "psnr=" in p.setting)
    return max(kinds.values(), key=lambda group: (len({p.image for p in group}), len(group)))


def _lossy_images(points: list[Point]) -> set[str]:
    """The images with a PSNR at most settings, lest one plain image cut the curve short; else at any."""
    shares = {
        image: fmean(math.isfinite(point.psnr_db) for point in group)
        for image, group in grouped(points, lambda p: p.image).items()
    }
    return {image for image in shares if shares[image] > 0.5} or {image for image in shares if shares[image]}


def _mean_curve(codec: str, points: list[Point]) -> Curve:
    return curve_of(
        codec, [group for group in by_setting(points) if math.isfinite(mean_of(group, "psnr_db"))]
    )


def curve_of(codec: str, groups: Sequence[Sequence[Point]]) -> Curve:
    """The curve through the groups' means."""
    return _curve(codec, {name: [mean_of(group, name) for group in groups] for name in JSON_KEYS})


def _curve(codec: str, lists: dict[str, list[float]]) -> Curve:
    """It leaves out a list with gaps."""
    rates, psnr_db = lists["bits_per_pixel"], lists["psnr_db"]
    order = sorted(range(len(rates)), key=lambda index: (rates[index], psnr_db[index]))
    whole = {name: values for name, values in lists.items() if not any(map(math.isnan, values))}
    return Curve(codec, **{name: tuple(values[index] for index in order) for name, values in whole.items()})


def curve_to_json(curve: Curve, description: str) -> bytes:
    results = {
        key: values for name, keys in JSON_KEYS.items() if (values := getattr(curve, name)) for key in keys
    }
    content = {"name": label_of(curve.codec), "description": description, "results": results}
    return (json.dumps(content, indent=2) + "\n").encode()


def curves_from_json(data: bytes, default_name: str) -> list[Curve]:
    """One curve as {"name", "results"}, or several as {name: results}."""
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"it is not valid JSON ({error})") from error
    if not isinstance(content, dict) or not content:
        raise FormatError(
            'it holds no curve; expected {"name": ..., "results": {"bpp": [...], "psnr": [...]}}'
        )
    if "results" in content or "bpp" in content:
        content = {str(content.get("name") or default_name): content.get("results", content)}
    return [_published(printable(name), results) for name, results in content.items()]


def _published(name: str, results: Any) -> Curve:
    if not isinstance(results, dict) or "bpp" not in results or not results.keys() & {"psnr-rgb", "psnr"}:
        raise FormatError(f'{name!r} is no curve: it needs the lists "bpp", and "psnr-rgb" or "psnr"')
    lists = {
        field: _numbers(results, key)
        for field, keys in JSON_KEYS.items()
        for key in keys[::-1]
        if results.get(key) or (key in results and field in ("bits_per_pixel", "psnr_db"))
    }
    if len(set(map(len, lists.values()))) > 1 or min(lists["bits_per_pixel"]) <= 0:
        raise FormatError(f"the lists of {name!r} must be equally long, and its rates above 0")
    return _curve(codec_named(name), lists)


def _numbers(results: dict[str, Any], key: str) -> list[float]:
    values = results[key]
    if not isinstance(values, list) or not values:
        raise FormatError(f'"{key}" must be a list of numbers')
    for value in values:
        if type(value) not in (int, float) or not abs(value) < 1e300:
            raise FormatError(f'"{key}" holds {value!r}, which is not a finite number')
    return [float(value) for value in values]
