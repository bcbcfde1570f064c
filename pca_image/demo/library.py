"""What the server holds: the samples, the image named on the command line, and the latest uploads."""

import io
from collections import OrderedDict
from dataclasses import replace
from functools import cache
from importlib.resources import files
from threading import Lock

import numpy as np
from werkzeug.exceptions import Gone

from pca_image.demo.images import InputFile, LessonImage, lesson_image

MOST_UPLOADS = 16
SAMPLES = {
    "astronaut.png": ("NASA, public domain", (203, 99)),
    "coffee.png": ("Rachel Michetti, CC0", (372, 284)),
    "chelsea.png": ("Stefan van der Walt, CC0", (172, 108)),
    "camera.png": ("Lav Varshney, CC0", (284, 148)),
    "brick.png": ("CC0Textures, CC0", (260, 260)),
}


def samples() -> list[LessonImage]:
    """Their ids are their names, which make an address easy to read."""
    return [
        replace(lesson_image(_sample(name), name), id=name.removesuffix(".png"), credit=credit, spot=spot)
        for name, (credit, spot) in SAMPLES.items()
    ]


@cache
def cube() -> np.ndarray:
    """(H, W, bands), uint16."""
    return np.load(io.BytesIO(_sample("indian-pines.npz")))["cube"]


@cache
def cube_file() -> InputFile:
    np.save(stream := io.BytesIO(), cube())
    return InputFile("indian-pines.npy", stream.getvalue())


@cache
def digits() -> tuple[np.ndarray, np.ndarray]:
    """The pictures (n, 8, 8), with ink from 0 to 16, and which digit each one is."""
    arrays = np.load(io.BytesIO(_sample("digits.npz")))
    return arrays["pictures"], arrays["labels"]


def _sample(name: str) -> bytes:
    return (files(__package__) / "samples" / name).read_bytes()


class Library:
    """Images never change and requests name them by id, so tabs share no state.

    Only the samples are ever listed: other users of the computer can reach the server too.
    """

    def __init__(self, named: LessonImage | None = None) -> None:
        self.samples = samples()
        self._lasting = {image.id: image for image in [*self.samples, named] if image}
        self._uploads: OrderedDict[str, LessonImage] = OrderedDict()
        self._lock = Lock()

    def add(self, image: LessonImage) -> LessonImage:
        with self._lock:
            self._uploads[image.id] = image
            self._uploads.move_to_end(image.id)
            if len(self._uploads) > MOST_UPLOADS:
                self._uploads.popitem(last=False)
        return image

    def get(self, id: str) -> LessonImage:
        if id in self._lasting:
            return self._lasting[id]
        with self._lock:
            if id not in self._uploads:
                raise Gone("The demo does not hold this picture. Choose it again, or take a sample.")
            self._uploads.move_to_end(id)
            return self._uploads[id]
