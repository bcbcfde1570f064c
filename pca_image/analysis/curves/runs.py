"""Taking an image through a codec at each setting: sizes are whole files, errors those of decoded pixels."""

import lzma
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import pca_image
from pca_image.analysis.curves.points import Point
from pca_image.analysis.measuring.array_peers import ARRAY_PEERS, ArrayPeer
from pca_image.analysis.measuring.codec_names import ADAPTIVE, STEP_SWEEP, SWEEP, SWEEPS, TEXTBOOK
from pca_image.analysis.measuring.metrics import Reference
from pca_image.analysis.measuring.peers import PEERS, PERCEPTUAL_PEERS, Peer, Trial, decibels_for
from pca_image.analysis.missing import filled, is_missing
from pca_image.analysis.reading import picture_from, with_bands
from pca_image.codec.interface import Options, decode, encode_image, header_of
from pca_image.errors import FormatError, TargetError
from pca_image.files.formats.samples import on_white, without_bool
from pca_image.files.picture import Picture
from pca_image.limits import MAX_BANDS, MAX_PIXELS

QUALITIES = (1, *range(10, 100, 10))
TEXTBOOK_PATCH = "8"
PATCHES = ("4", "8", "16")
WARM_UP_SIDE = 16


@dataclass(frozen=True)
class Settings:
    """What holds for every image of one run."""

    metrics: tuple[str, ...] = ()  # Beside PSNR.
    effort: int = Options.effort
    tune: str = Options.tune
    patches: tuple[str, ...] = PATCHES
    components: tuple[int, ...] = ()  # By default 1, 2, 4 and so on, up to all of a patch's.
    chosen: bool = False  # Whether the user named the codecs. If not, each image gets those of its kind.
    no_data: float | None = None
    frame: int | None = None
    max_pixels: int = MAX_PIXELS


@dataclass(frozen=True)
class Job:
    source: Any  # A path or an array.
    image: str  # Its name in the results.
    codec: str
    settings: Settings


@dataclass
class Measured:
    points: list[Point] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refusal: str | None = None  # Why the codec is left out.


def plan_jobs(sources: Mapping[str, Any], codecs: Sequence[str], settings: Settings) -> list[Job]:
    """A job for each curve. The sweeps cost most, so their patch sizes run apart and do not come last."""
    curves = [
        (codec, replace(settings, patches=(patch,)))
        for codec in SWEEPS
        for patch in settings.patches
        if codec in codecs and (codec, patch) != (STEP_SWEEP, TEXTBOOK_PATCH)  # TEXTBOOK is that curve.
    ]
    curves += [(codec, settings) for codec in codecs if codec not in SWEEPS]
    return [Job(source, name, *curve) for name, source in sources.items() for curve in curves]


def peer_of(codec: str, settings: Settings) -> Peer | ArrayPeer | None:
    return ARRAY_PEERS.get(codec) or (PEERS if settings.tune == "psnr" else PERCEPTUAL_PEERS).get(codec)


def method_of(codec: str, settings: Settings) -> str:
    """The fixed options of a codec, in words."""
    if peer := peer_of(codec, settings):
        return peer.method
    if codec == TEXTBOOK:
        options = f"{TEXTBOOK_PATCH} x {TEXTBOOK_PATCH} patches, all components that pay"
    else:
        options = f"effort {settings.effort}, tune {settings.tune}"
    return f"pca-image {pca_image.__version__}, {options}"


def measure(job: Job) -> Measured:
    """All points of one codec on one image. Every codec gets the same pixels, without alpha or metadata."""
    settings = job.settings
    picture = picture_from(job.source, settings.frame, settings.max_pixels, settings.no_data)
    notes = list(picture.notes)
    if picture.alpha:
        notes.append("measured over white, without its alpha")
    reference = Reference(on_white(without_bool(picture)))
    reference.require_samples()
    notes += filter(None, map(reference.refusal, settings.metrics))
    if job.codec in (TEXTBOOK, *SWEEPS) and picture.colours > MAX_BANDS:
        return Measured([], notes, f"at most {MAX_BANDS} bands" if job.codec == TEXTBOOK else None)
    if not (peer := peer_of(job.codec, settings)):
        return Measured(list(_pca_points(job, reference)), notes)

    if job.codec in ARRAY_PEERS and _is_8_bit_picture(reference.picture) and not settings.chosen:
        return Measured([], notes)
    pixels, mask_bytes = _filled(reference)
    if reason := peer.refusal(pixels):
        return Measured([], notes, reason)
    if mask_bytes:
        notes.append(f"the peers get the mean for missing samples, and pay {mask_bytes:,} bytes for a mask")
    points = []
    try:
        for trial in peer.trials(pixels, reference.peak):
            points.append(_point(job, reference, trial, mask_bytes)[0])
    except (OSError, RuntimeError, ValueError) as error:  # Each library has limits of its own.
        return Measured([], notes, f"the library failed ({error})")
    return Measured(points, notes)


def _filled(reference: Reference) -> tuple[np.ndarray, int]:
    """The samples as a peer must get them, and the size of the mask that tells the missing ones."""
    samples, missing = reference.samples, reference.missing
    mask = b"" if missing is None else lzma.compress(np.packbits(missing).tobytes(), lzma.FORMAT_ALONE)
    return np.ascontiguousarray(filled(samples, missing)), len(mask)


def _pca_points(job: Job, reference: Reference) -> Iterator[Point]:
    picture, limit = reference.picture, job.settings.max_pixels
    is_adaptive = job.codec == ADAPTIVE
    fixed: dict[str, Any] = {
        "effort": job.settings.effort,
        "tune": job.settings.tune if is_adaptive else "psnr",
    }
    pixels = picture.pixels if is_adaptive else picture.colour

    def read(files: list[bytes]) -> np.ndarray:
        decoded = decode(files[0], threads=1, max_pixels=limit)
        return replace(picture, pixels=decoded).bands if is_adaptive else np.atleast_3d(decoded)

    # Loading the models is no part of the first point's time.
    tiny = np.eye(WARM_UP_SIDE, dtype=np.uint8)
    decode(encode_image(tiny, Options(quality=50, pca_only=True, **fixed), threads=1))
    for setting in _pca_settings(job, reference):
        options = Options(**setting, **fixed, no_data=picture.no_data)

        def write(options: Options = options) -> list[bytes]:
            return [encode_image(pixels, options, measure=True, threads=1, max_pixels=limit)]

        try:
            point, (data,) = _point(job, reference, Trial(setting, write, read))
        except TargetError:  # The curve ends where the codec does.
            break
        variance = header_of(data, limit).retained_variance
        yield replace(point, retained_variance=variance, patch=setting.get("patch"), k=options.k)


def _pca_settings(job: Job, reference: Reference) -> Iterator[dict[str, Any]]:
    patch = job.settings.patches[0] if job.codec in SWEEPS else TEXTBOOK_PATCH
    if job.codec == SWEEP:
        most = math.prod(Options(patch=patch).patch_shape(reference.picture.width))
        powers = [2**power for power in range(most.bit_length())]
        for k in sorted({min(k, most) for k in job.settings.components or (*powers, most)}):
            yield {"patch": patch, "k": k}
    else:
        fixed = {} if job.codec == ADAPTIVE else {"patch": patch}
        if _is_8_bit_picture(reference.picture):
            yield from (fixed | {"quality": quality} for quality in QUALITIES)
        else:  # A quality ends too soon for data, and may give each band a step of its own.
            yield from (fixed | {"psnr": db} for db in decibels_for(reference.samples.dtype, reference.peak))


def _is_8_bit_picture(picture: Picture) -> bool:
    return picture.pixels.dtype == np.uint8 and picture.colours in (1, 3) and not picture.is_stack


def _point(job: Job, reference: Reference, trial: Trial, mask_bytes: int = 0) -> tuple[Point, list[bytes]]:
    start = time.process_time()
    files = trial.encode()
    encoded = time.process_time()
    samples = trial.decode(files)
    decoded = time.process_time()

    if (is_missing(samples) & ~is_missing(reference.samples)).any():
        raise FormatError("it gave back NaN or infinity")
    picture, size_bytes = reference.picture, sum(map(len, files)) + mask_bytes
    errors, other = reference.errors(samples), with_bands(picture, samples)
    scores: dict[str, Any] = {metric: reference.score(metric, other) for metric in job.settings.metrics}
    point = Point(
        job.image,
        job.codec,
        " ".join(f"{name}={value}" for name, value in trial.setting.items()),
        size_bytes=size_bytes,
        bits_per_pixel=8 * size_bytes / (picture.width * picture.height),
        psnr_db=errors.psnr_db,
        compression_ratio=picture.pixels.nbytes / size_bytes,
        encode_seconds=round(encoded - start, 6),
        decode_seconds=round(decoded - encoded, 6),
        largest_error=float(errors.largest.max()),
        **scores,
    )
    return point, files
