"""Step 7: both PCA codecs, JPEG and AVIF in the same bytes, and each one's rate-distortion curve."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from pca_image.analysis.measuring.peers import PEERS
from pca_image.codec.interface import Options, header_of
from pca_image.demo.drawing import drawn, drawn_errors, psnr_or_none
from pca_image.demo.images import LessonImage
from pca_image.demo.pca_files import pca_file
from pca_image.demo.question import Answer, Question
from pca_image.errors import TargetError

PCA_CODECS = {"adaptive": Options(), "textbook": Options(patch=8)}
# The points of the curves. All but JPEG's are slow to code, and lie near a straight line.
PCA_QUALITIES = (15, 35, 55, 75, 93)
PEER_QUALITIES = {"jpeg": PEERS["jpeg"].settings, "avif": (5, 30, 50, 70, 90)}


def contest(question: Question) -> Answer:
    return _contest(question.image(), question.whole("level", *map(int, PEERS["avif"].limits)))


def curves(question: Question) -> Answer:
    return _curves(question.image())


@lru_cache(maxsize=4)
def _contest(image: LessonImage, avif_quality: int) -> Answer:
    """AVIF cannot hit a given size, so it goes first and its size is the others' budget."""
    avif = PEERS["avif"].encode(image.pixels, avif_quality)
    budget = len(avif)
    entries = {name: _pca_entry(image, options, budget) for name, options in PCA_CODECS.items()}
    for name, data in ("jpeg", PEERS["jpeg"].encode_within(image.pixels, budget)[1]), ("avif", avif):
        entries[name] = _entry(image, data, PEERS[name].decode(data, image.pixels.shape))
    return {"budget_bytes": budget, "entries": entries}


def _pca_entry(image: LessonImage, options: Options, budget_bytes: int) -> Answer:
    try:
        file = pca_file(image.file, replace(options, size=budget_bytes))
    except TargetError:
        file = pca_file(image.file, replace(options, quality=1))
    about = {"mode": header_of(file.data).mode, "take_away": file.take_away(image=image.id)}
    return _entry(image, file.data, file.decoded()) | about


def _entry(image: LessonImage, data: bytes, decoded: np.ndarray) -> Answer:
    pictures = {"pixels": drawn(decoded), "errors": drawn_errors(image.pixels, decoded)}
    return _point(image, data, decoded) | pictures


def _point(image: LessonImage, data: bytes, decoded: np.ndarray) -> Answer:
    return {"size_bytes": len(data), "psnr_db": psnr_or_none(image.pixels, decoded)}


@lru_cache(maxsize=8)
def _curves(image: LessonImage) -> Answer:
    points = {
        name: [pca_file(image.file, replace(options, quality=quality)).figures() for quality in PCA_QUALITIES]
        for name, options in PCA_CODECS.items()
    }
    for name, qualities in PEER_QUALITIES.items():
        peer = PEERS[name]
        files = [peer.encode(image.pixels, quality) for quality in qualities]
        points[name] = [_point(image, data, peer.decode(data, image.pixels.shape)) for data in files]
    return points
