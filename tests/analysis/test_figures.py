import re
from functools import partial
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import pca_image
from pca_image.analysis.curves.means import Curve
from pca_image.analysis.curves.rate_distortion import draw_curves
from pca_image.analysis.figures.slide import render
from pca_image.analysis.teaching.lecture import IMAGE_SLIDES, render_slide
from pca_image.analysis.teaching.subject import Subject
from pca_image.files.picture import Picture
from tests.analysis.legibility import legible
from tests.analysis.samples import crop, with_noise

IMAGES = {
    "tall, five bands": np.dstack([crop(height=300, width=9), crop("coffee", 300, 9)[..., :2]]),
    "one pixel": crop(height=1, width=1),
}


@pytest.mark.parametrize("name", IMAGES)
def test_every_figure_is_legible(name, tmp_path):
    pixels = IMAGES[name]
    paths = [tmp_path / f"{'a long name ' * 9}{number}.npy" for number in (1, 2)]
    for path, each in zip(paths, (pixels, with_noise(pixels, 9)), strict=True):
        np.save(path, each)
    with legible():
        pca_image.compare(*paths, tmp_path / "figure.svg")
        subject = Subject(Picture(pixels), ks=[1, 4])
        for title, slide in IMAGE_SLIDES.items():
            # Those plots look the same whatever the image's shape.
            if slide.applies(subject) and (pixels.size == 3 or not re.search("eigen[vp]|covar", title)):
                render_slide(slide, subject, "svg")


@pytest.mark.parametrize(("width", "shown_width"), [(1000, 1000), (2000, 480)])
def test_a_large_images_reconstructions_are_close_ups_of_its_detail(width, shown_width):
    pixels = np.zeros((16, width), np.uint8)
    pixels[:, -200:] = crop("camera", 16, 200)
    figure = Figure()
    IMAGE_SLIDES["5_reconstructions"].draw(figure, Subject(Picture(pixels)))
    original, *rebuilt = (axes.images[0].get_array() for axes in figure.axes)
    assert original.any()
    assert {image.shape for image in (original, *rebuilt)} == {(16, shown_width)}
    errors = [np.abs(image - original.astype(float)).mean() for image in rebuilt]
    assert errors == sorted(errors, reverse=True)


def test_names_stay_text_whatever_the_users_settings():
    names = [r"$\bad{$ <b>&", "_hidden", "写真"]
    curves = [Curve(name, [0.5, 1], [30, 33]) for name in names]
    drawing = partial(draw_curves, curves=curves, metric="psnr_db", title="$5 or $6\x1b")
    with matplotlib.rc_context({"text.usetex": True}):
        texts = set(ElementTree.fromstring(render(drawing, "svg")).itertext())
    assert {*names, r"$5 or $6\x1b"} <= texts
