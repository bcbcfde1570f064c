"""What a conversion tells its caller. Imports nothing heavy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pca_image.codec.container import Header


class Report(dict[str, Any]):
    """The object that `--json` prints. Its keys are attributes too: `report.psnr_db`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a report has no {name!r}")
        return self[name]


def report_of(header: "Header", size_bytes: int) -> Report:
    """What a `.pca` file of `size_bytes` says of itself."""
    pixels = header.width * header.height
    return Report(
        input=None,
        output=None,
        width=header.width,
        height=header.height,
        channels=header.channels,
        alpha=header.alpha,
        dtype=header.dtype.name,
        source_bytes=size_bytes,
        size_bytes=size_bytes,
        compression_ratio=pixels * header.channels * header.dtype.itemsize / size_bytes,
        bits_per_pixel=8 * size_bytes / pixels,
        psnr_db=header.psnr_db,
        psnr_peak=header.psnr_peak,
        psnr_status=header.psnr_status,
        retained_variance=header.retained_variance,
        notes=[],
    )
