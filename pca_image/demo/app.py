"""The routes: the page's own files, images, one question for each step, and downloads."""

from pathlib import Path
from threading import Lock

import numpy as np
from flask import Flask, Response, abort, request
from PIL import Image, ImageOps

from pca_image.demo import pca_files
from pca_image.demo.drawing import drawn
from pca_image.demo.images import LessonImage, uploaded_image
from pca_image.demo.library import Library
from pca_image.demo.question import Answer, Question
from pca_image.demo.steps import axes, bases, codecs, digits, noise, one_patch, patches, spectra, top_k
from pca_image.errors import OptionError
from pca_image.web.guards import too_large
from pca_image.web.page import app_with_page

MOST_UPLOAD_BYTES = 64_000_000
THUMBNAIL_SIZE = 80, 80
LONGEST_NAME = 255
ANSWERS = {
    "image": lambda question: _in_full(question.image()),
    "axes": axes.answer,
    "patches": patches.answer,
    "top-k": top_k.answer,
    "one-patch": one_patch.answer,
    "bases": bases.answer,
    "noise": noise.answer,
    "contest": codecs.contest,
    "curves": codecs.curves,
    "spectra": spectra.answer,
    "cube-files": spectra.files,
    "digits": digits.answer,
}


def create_app(named: LessonImage | None, max_pixels: int) -> Flask:
    """The demo, which also holds the image `named` on the command line. `max_pixels` limits uploads."""
    app = app_with_page(Path(__file__).with_name("static"))
    library, reading = Library(named), Lock()

    def question() -> Question:
        if not isinstance(values := request.get_json(), dict):
            raise OptionError("a question must be a JSON object")
        return Question(values, library)

    @app.post("/api/images")
    def images() -> Answer:
        return {
            "images": list(map(_in_brief, library.samples)),
            "upload_limit": {"bytes": MOST_UPLOAD_BYTES, "message": too_large(MOST_UPLOAD_BYTES)},
        }

    @app.post("/api/upload")
    def upload() -> Answer:
        request.max_content_length = MOST_UPLOAD_BYTES
        name = request.args.get("name", "")[-LONGEST_NAME:] or "image"
        with reading:  # Only one image at a time is in memory at its full size.
            image = uploaded_image(request.get_data(), name, max_pixels)
        return _in_full(library.add(image))

    @app.post("/api/download")
    def download() -> Response:
        return Response(pca_files.download(question()), mimetype="application/octet-stream")

    @app.post("/api/<topic>")
    def answer(topic: str) -> Answer:
        if topic not in ANSWERS:
            abort(404)
        return ANSWERS[topic](question())

    return app


def _in_brief(image: LessonImage) -> Answer:
    thumbnail = ImageOps.fit(Image.fromarray(image.pixels), THUMBNAIL_SIZE)
    return {"id": image.id, "name": image.name, "thumbnail": drawn(np.asarray(thumbnail))}


def _in_full(image: LessonImage) -> Answer:
    picture = image.picture
    return _in_brief(image) | {
        "width": picture.width,
        "height": picture.height,
        "bands": picture.channels,
        "pixels": drawn(picture.pixels),
        "notes": picture.notes,
        "credit": image.credit,
        "spot": image.spot or (picture.width // 2, picture.height // 2),
    }
