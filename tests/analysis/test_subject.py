import numpy as np
import pytest

import pca_image
from pca_image.analysis.teaching.lecture import IMAGE_SLIDES
from pca_image.analysis.teaching.subject import Subject
from pca_image.files.picture import Picture
from tests.analysis.samples import crop, with_noise

SUBJECT = Subject(Picture(crop()))


def test_it_shows_the_pca_that_the_codec_uses():
    subject = Subject(Picture(crop("camera")))
    retained = np.cumsum(subject.pca.explained_variance_ratio_)[[0, 1, 3, 7, 15]]
    assert [file.retained_variance for file in subject.files.top_k] == pytest.approx(retained, abs=1e-4)


def test_the_error_maps_are_of_files_of_one_psnr_and_textbook_pca_is_at_its_best():
    assert SUBJECT.files.rounded.psnr_db == pytest.approx(SUBJECT.files.adaptive.psnr_db, abs=0.15)
    assert all(
        len(f.data) > len(SUBJECT.files.rounded.data)
        for f in SUBJECT.files.top_k
        if f.psnr_db > SUBJECT.files.rounded.psnr_db
    )


def test_pca_and_jpeg_meet_at_equal_bytes():
    jpeg, *ours = SUBJECT.files.contest()
    assert jpeg.data.startswith(b"\xff\xd8") and len(ours) == 3
    assert [len(file.data) for file in ours] == pytest.approx([len(jpeg.data)] * 3, rel=0.06)


def test_a_stages_size_is_that_of_a_real_file_at_that_psnr():
    plain = pca_image.encode(
        crop(), psnr=SUBJECT.files.adaptive.psnr_db, color="rgb", fit=False, directional=False
    )
    cosines, with_colour_pca, *_ = SUBJECT.files.stages().values()
    assert cosines == pytest.approx(len(plain), rel=0.05)
    assert with_colour_pca < 0.8 * cosines


def test_a_large_image_is_coded_many_times_in_a_part_that_holds_its_detail():
    pixels = np.zeros((1000, 2000), np.uint8)
    pixels[-300:, -300:] = crop("camera", 300, 300)
    part = Subject(Picture(pixels)).part.picture.pixels
    assert part.shape == (768, 1024) and part.sum() == pixels.sum()
    assert SUBJECT.part is SUBJECT


@pytest.mark.parametrize("patch", ["8", "row", "64", "40x1"])
def test_close_ups_show_detail_whatever_the_patch_shape(patch):
    pixels = np.full((200, 600), 90, np.uint8)
    pixels[20:116, 470:598] = crop("camera")
    subject = Subject(Picture(pixels), patch)
    assert pixels[subject.around_spot((24, 24))].std() > 10


def test_the_marked_patch_is_not_one_that_padding_fills():
    pixels = crop("camera", 17, 64) // 8
    pixels[-1, ::2] = 255
    assert Subject(Picture(pixels)).around_spot((8, 8), (8, 8))[0].stop <= 16


def test_on_a_cube_fitted_pca_is_set_against_cosines():
    spectra = np.random.default_rng(0).random((3, 300))
    subject = Subject(Picture((crop(height=48, width=48) @ spectra).astype(np.float32)).with_tags(axes="YXS"))
    assert subject.spectra.cumulative[2] == pytest.approx(1)
    assert [name for name, slide in IMAGE_SLIDES.items() if slide.applies(subject)][:2] == [
        "10_gains",
        "11_eigenspectra",
    ]
    alone, cosines, fitted = subject.files.stages().values()
    assert fitted < 0.8 * cosines and fitted < alone / 4


def test_a_cube_is_drawn_by_a_band_that_shows_it():
    gains = np.array([0.01, 0.1, 9, 0.01, 1, 0.01])
    subject = Subject(Picture(with_noise(crop("camera")[..., None] * gains + 1000 * np.arange(6), 1)))
    assert subject.shown(subject.reference.samples).std() > 40
    assert "band 2" in subject.notes[0]
