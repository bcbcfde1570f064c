"""The images that the server holds: the samples for good, and the most recently used uploads."""

from collections import OrderedDict
from dataclasses import replace
from importlib.resources import files
from threading import Lock

from werkzeug.exceptions import Gone

from pca_image.demo.images import LessonImage, lesson_image

MOST_UPLOADS = 16
SAMPLES = {
    "astronaut.png": ("NASA, public domain", (203, 99)),
    "coffee.png": ("Rachel Michetti, CC0", (372, 284)),
    "chelsea.png": ("Stefan van der Walt, CC0", (172, 108)),
    "camera.png": ("Lav Varshney, CC0", (284, 148)),
    "brick.png": ("CC0Textures, CC0", (260, 260)),
}


def samples() -> list[LessonImage]:
    folder = files(__package__) / "samples"
    return [
        replace(lesson_image((folder / name).read_bytes(), name), credit=credit, spot=spot)
        for name, (credit, spot) in SAMPLES.items()
    ]


class Library:
    """Images never change and requests name them by id, so tabs share no state."""

    def __init__(self, first: LessonImage | None = None) -> None:
        self.built_in = {image.id: image for image in ([first] if first else []) + samples()}
        self._uploads: OrderedDict[str, LessonImage] = OrderedDict()
        self._lock = Lock()

    def add(self, image: LessonImage) -> LessonImage:
        if image.id in self.built_in:
            return self.built_in[image.id]
        with self._lock:
            self._uploads[image.id] = image
            self._uploads.move_to_end(image.id)
            if len(self._uploads) > MOST_UPLOADS:
                self._uploads.popitem(last=False)
        return image

    def get(self, id: str) -> LessonImage:
        if id in self.built_in:
            return self.built_in[id]
        with self._lock:
            if id not in self._uploads:
                raise Gone("The demo no longer holds this image; reload the page.")
            self._uploads.move_to_end(id)
            return self._uploads[id]
