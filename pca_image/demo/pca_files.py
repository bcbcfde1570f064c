"""Real `.pca` files of a lesson's inputs, and the commands that write the same bytes."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import numpy as np

from pca_image.codec.interface import Options
from pca_image.demo.images import InputFile
from pca_image.demo.question import Answer, Question
from pca_image.files.batch.naming import DECODED
from pca_image.files.compressing import compressed
from pca_image.files.decompressing import decode_picture, decompressed
from pca_image.files.report import Report

FLAG_OF_OPTION = {
    "k": "-k",
    "variance": "--variance",
    "patch": "--patch",
    "color": "--color",
    "quality": "-q",
    "size": "--size",
    "psnr": "--psnr",
    "effort": "--effort",
}


@dataclass(frozen=True)
class PcaFile:
    source: InputFile
    options: Options
    data: bytes
    report: Report

    def decoded(self) -> np.ndarray:
        return decode_picture(self.data).pixels

    def figures(self) -> Answer:
        names = "size_bytes", "compression_ratio", "psnr_db", "retained_variance"
        return {name: self.report[name] for name in names}

    def take_away(self, **subject: str) -> Answer:
        """The command, the names of the downloads, and the question that asks for them.

        Names tell the settings, and the command's output has its own, so that all can share a folder.
        """
        chosen = {name: getattr(self.options, name) for name in FLAG_OF_OPTION}
        chosen = {name: value for name, value in chosen.items() if value != getattr(Options(), name)}
        flags = " ".join(f"{FLAG_OF_OPTION[name]} {value}" for name, value in chosen.items())
        source = self.source.name
        stem = f"{PurePath(source).stem}.{flags.replace(' -', '_').replace('-', '').replace(' ', '')}"
        is_picture = "image" in subject
        return {
            "command": f"pca-image compress {_quoted(source)} {flags} -o {_quoted(stem + '.again.pca')}",
            "names": {
                "source": source,
                "png": f"{stem}{DECODED}.png" if is_picture else None,
                "pca": f"{stem}.pca",
            },
            "question": subject | chosen,
        }


@lru_cache(maxsize=32)
def pca_file(source: InputFile, options: Options) -> PcaFile:
    return PcaFile(source, options, *compressed(source.data, options, name=source.name))


def asked_file(question: Question) -> PcaFile:
    """The file for whichever options the question gives. `Options` checks their values."""
    given: dict[str, Any] = {name: question.values[name] for name in FLAG_OF_OPTION if name in question}
    if "patch" in given:
        given["patch"] = question.patch_side()
    return pca_file(question.input_file(), Options(**given))


def download(question: Question) -> bytes:
    kind = question.choice("kind", ("pca", "png", "source"))
    if kind == "source":
        return question.input_file().data
    data = asked_file(question).data
    return data if kind == "pca" else decompressed(data, "png")[0]


def _quoted(name: str) -> str:
    """A lesson's file names hold nothing that a shell would act on between double quotes."""
    return f'"{name}"' if set(name) & set(" ,()") else name
