"""Step 3: a real textbook file, decoded and measured."""

from pca_image.analysis.teaching.patch_model import components_for, cumulative_shares
from pca_image.analysis.teaching.vector_model import real_components
from pca_image.codec.interface import Options, byte_split, header_of, stored_components
from pca_image.demo.drawing import drawn, drawn_errors, error_scale
from pca_image.demo.images import model_of
from pca_image.demo.pca_files import asked_file
from pca_image.demo.question import Answer, Question
from pca_image.pca import PCA


def answer(question: Question) -> Answer:
    image, side, file = question.image(), question.patch_side(), asked_file(question)
    fits = model_of(image, side, file.options.color).fits
    decoded = file.decoded()
    split = byte_split(file.data)
    bases, coefficients = split["bases"], split["coefficients"]
    return file.figures() | {
        "pixels": drawn(decoded),
        "errors": drawn_errors(image.pixels, decoded),
        "error_scale": error_scale(),
        "step": header_of(file.data).step,
        "stored_k": stored_components(file.data),
        "wanted_k": [_wanted(fit, file.options) for fit in fits],
        "bytes": {
            "bases": bases,
            "coefficients": coefficients,
            "other": len(file.data) - bases - coefficients,
        },
        "take_away": file.take_away(image=image.id),
    }


def _wanted(fit: PCA, options: Options) -> int:
    """How many components a channel would keep if the step were fine enough for all of them."""
    shares = cumulative_shares(fit.explained_variance_)
    return min(options.k or components_for(options.variance or 1, shares), real_components(fit))
