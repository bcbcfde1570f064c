"""The slides of `explain`, in order. A slide keeps its number whichever others apply."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from pca_image.analysis.figures.slide import caption, render
from pca_image.analysis.measuring.peers import PEERS
from pca_image.analysis.teaching import coding, components, eigenfaces, gains, spectra
from pca_image.analysis.teaching.subject import Subject
from pca_image.files.batch.discovery import is_image
from pca_image.limits import MAX_BANDS


class Slide(NamedTuple):
    draw: Callable[[Figure, Any], None]
    caption: str
    applies: Callable[[Any], bool] = lambda _: True


def _textbook_takes(subject: Subject) -> bool:
    return subject.picture.colours <= MAX_BANDS


def _jpeg_takes(subject: Subject) -> bool:
    return not PEERS["jpeg"].refusal(subject.picture.pixels) and subject.reference.missing is None


def _is_cube(subject: Subject) -> bool:
    return subject.is_cube


IMAGE_SLIDES = {
    "1_patches": Slide(
        components.draw_patches,
        "The image is cut into patches, and each patch, read row by row, is a vector.",
        _textbook_takes,
    ),
    "2_covariance": Slide(
        components.draw_covariance,
        "The covariance matrix says how each pair of a patch's pixels varies together, over all patches.",
        _textbook_takes,
    ),
    "3_eigenvalues": Slide(
        components.draw_eigenvalues,
        "Each eigenvalue is the variance along one component; the faster they fall, the fewer we need.",
        _textbook_takes,
    ),
    "4_eigenpatches": Slide(
        components.draw_eigenpatches,
        "Every patch is the mean plus a mix of eigenpatches; a photograph's small ones lie close to cosines.",
        _textbook_takes,
    ),
    "5_reconstructions": Slide(
        coding.draw_reconstructions,
        "Keeping the top k components of every patch: detail returns as the file grows.",
        _textbook_takes,
    ),
    "6_error_map": Slide(
        coding.draw_errors,
        "At one PSNR: textbook PCA at its best, with many components coarsely rounded, and adaptive PCA.",
        _textbook_takes,
    ),
    "7_adaptive_patches": Slide(
        coding.draw_adaptive_patches,
        "The adaptive codec chooses each patch's size, and how many components it keeps.",
        lambda subject: subject.files.has_patches,
    ),
    "8_bytes": Slide(
        coding.draw_bytes,
        "Where the bytes go: a basis is stored once, and coefficients for every patch.",
        _textbook_takes,
    ),
    "9_jpeg": Slide(
        gains.draw_contest,
        "PCA beside JPEG at about equal bytes. One k for all patches wastes them on flat places; rounding "
        "many components, as JPEG does its cosines, lets each patch keep what it needs.",
        _jpeg_takes,
    ),
    "10_gains": Slide(
        gains.draw_gains,
        "What each use of PCA saves. On a photograph fitted bases gain little over cosines, and a fixed "
        "colour transform would win most of what colour PCA does. Fitted PCA wins by far on many "
        "bands, and on textures with a grain.",
    ),
    "11_eigenspectra": Slide(
        spectra.draw_eigenspectra,
        "Each pixel's spectrum is a vector: the mean spectrum plus a mix of eigenspectra.",
        _is_cube,
    ),
    "12_band_eigenvalues": Slide(
        spectra.draw_band_eigenvalues,
        "The more the bands are alike, the fewer eigenspectra hold their variance.",
        _is_cube,
    ),
    "13_component_images": Slide(
        spectra.draw_component_images,
        "Every pixel's score on one eigenspectrum is an image: red above zero, blue below. The titles give "
        "its share of the variance and its range.",
        _is_cube,
    ),
    "14_spectrum": Slide(
        spectra.draw_rebuilt_spectrum,
        "One pixel's spectrum, rebuilt from k numbers in place of one for each band.",
        _is_cube,
    ),
}
FOLDER_SLIDES = {
    "1_mean": Slide(eigenfaces.draw_mean, "Each whole picture, read row by row, is one vector."),
    "2_eigenvalues": Slide(
        eigenfaces.draw_eigenvalues,
        "However many pixels they have, n pictures differ from their mean along n - 1 components at most.",
    ),
    "3_components": Slide(
        eigenfaces.draw_components,
        "The components, or eigenfaces, with their shares of the variance. Grey is zero, and white positive.",
    ),
    "4_reconstructions": Slide(
        eigenfaces.draw_reconstructions,
        "The mean plus the top k components, with the PSNR. A picture in the fit comes back exactly in "
        "the end; a new one does only if the components span it.",
    ),
    "5_first_two_components": Slide(
        eigenfaces.draw_scores, "Two scores place each picture on a plane, where like pictures lie near."
    ),
    "6_along_components": Slide(
        eigenfaces.draw_moves, "Moving from the mean along one component, in standard deviations."
    ),
}


def is_picture(path: Path) -> bool:
    """Whether a file in a folder is an image, and not a slide from an earlier run."""
    return is_image(path) and path.stem not in IMAGE_SLIDES | FOLDER_SLIDES


def render_slide(slide: Slide, subject: Any, format: str, captions: bool = True) -> bytes:
    def draw(figure: Figure) -> None:
        slide.draw(figure, subject)
        caption(figure, slide.caption)

    return render(draw, format, captions)
