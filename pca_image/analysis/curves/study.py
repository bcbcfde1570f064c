"""One run of `curve`: its plan, which fails before any long work, and what comes of it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from pca_image.analysis.curves import results as outputs
from pca_image.analysis.curves.bd_table import rows_of, tables_to_csv
from pca_image.analysis.curves.points import merged
from pca_image.analysis.curves.runs import PATCHES, Job, Measured, Settings, measure, method_of, plan_jobs
from pca_image.analysis.figures.slide import render
from pca_image.analysis.lists import among, items_of, ks_of
from pca_image.analysis.measuring.codec_names import LABELS, SWEEPS, TEXTBOOK, codec_named, label_of, rank_of
from pca_image.analysis.measuring.metrics import chosen_metrics
from pca_image.analysis.saving import FORMATS, check_folder, write_folder
from pca_image.codec.interface import Options
from pca_image.errors import FormatError, OptionError
from pca_image.files.batch.discovery import find_files
from pca_image.files.messages import printable
from pca_image.files.output import StrPath
from pca_image.files.report import Report
from pca_image.limits import MAX_PIXELS
from pca_image.workers import Progress, default_float_errors


class Curves(Report):
    """What `curve` returns. It prints as the command's tables, and a notebook shows it as the plot."""

    _study: "Study"

    def __str__(self) -> str:
        return self._study.text()

    def _repr_png_(self) -> bytes:
        return render(next(iter(self._study.drawings().values())), "png", self._study.captions, dpi=72)


@default_float_errors
def curve(
    inputs: Any, output: StrPath | None = None, *, progress: Progress | None = None, **options: Any
) -> Curves:
    """Measures rate-distortion curves and BD-rates, as `pca-image curve` does, on one core.

    `inputs` is an array or a path, a list of them, or a dict that names them. `output` is a folder
    for the command's files. `options` are the command's: codecs, anchor, ssim, ms_ssim, ssimulacra2,
    effort, tune, sweep, patches, k, overlay, format, title, captions, no_data, frame, recursive,
    force and max_pixels. The result has `points` and `bd_rates`, which are the rows of the CSV files
    as dicts, and `methods` and `notes`.
    """
    study = Study(inputs, output, **options)
    for failure in study.found.failures:
        raise failure
    for done, job in enumerate(study.jobs, 1):
        study.add(job, measure(job))
        if progress:
            progress(done, len(study.jobs))
    study.finish()
    result = Curves(
        points=[Report(asdict(point)) for point in study.results.points],
        bd_rates=rows_of(study.results.tables(study.anchor)),
        methods=study.methods(),
        notes=list(study.notes()),
    )
    result._study = study
    return result


class Study:
    def __init__(
        self,
        inputs: Any,
        output: StrPath | None,
        *,
        codecs: Any = (),
        anchor: str | None = None,
        ssim: bool = False,
        ms_ssim: bool = False,
        ssimulacra2: bool = False,
        effort: int = Options.effort,
        tune: str = Options.tune,
        sweep: bool = True,
        patches: Any = (),
        k: Any = (),
        overlay: Any = (),
        format: Any = (),
        title: str | None = None,
        captions: bool = True,
        no_data: float | None = None,
        frame: int | None = None,
        recursive: bool = False,
        force: bool = False,
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        self.output, self.force = None if output is None else Path(output), force
        self.title, self.captions = title, captions
        self.formats = among(FORMATS, items_of(format)) or outputs.DEFAULT_FORMATS
        codecs = among(LABELS, map(codec_named, items_of(codecs)))
        patches, k = items_of(patches), ks_of(k)
        Options(effort=effort, tune=tune)  # It raises an error for a wrong value.
        for patch in patches:
            Options(patch=patch)
        self.settings = Settings(
            metrics=chosen_metrics(ssim, ms_ssim, ssimulacra2),
            effort=effort,
            tune=tune,
            patches=patches or PATCHES,
            components=k,
            chosen=bool(codecs),
            no_data=no_data,
            frame=frame,
            max_pixels=max_pixels,
        )
        self.results = outputs.Results()
        sources = self._gather(inputs, overlay, recursive)
        self.results.keep_only(codecs, sweep)

        self.codecs = list(codecs or LABELS) if sources else []
        if sweep and TEXTBOOK in self.codecs:
            self.codecs += SWEEPS
        elif patches or k:
            way_out = (
                "add textbook to --codecs, without --no-sweep" if sources else "name an image to measure"
            )
            raise OptionError(f"-k and --patches set a sweep that this run does not measure; {way_out}")
        lacking = set(self.settings.metrics) - set(self.results.metrics())
        if lacking and self.saved and not sources:
            raise OptionError(f"the saved results have no {min(lacking)}; name the images, to measure it")
        self.results.keep_names_apart(self.codecs)
        self._anchor = anchor and outputs.named_anchor(anchor, self.results.codecs().union(self.codecs))
        if self.output and self.codecs:
            names = outputs.planned_files(self.codecs, self.settings.metrics, self.formats)
            check_folder(self.output, names, force=force, inputs=self.inputs)
        self.jobs = plan_jobs(sources, self.codecs, self.settings)
        self._notes: dict[str, set[str]] = defaultdict(set)
        self._refusals: dict[tuple[str, str], set[str]] = defaultdict(set)

    def _gather(self, inputs: Any, overlay: Any, recursive: bool) -> dict[str, Any]:
        """Loads the saved results, and gives the images to measure by their names."""
        named, listed = {}, _listed(inputs)
        if isinstance(inputs, Mapping):
            named, listed = {printable(str(name)): each for name, each in inputs.items()}, []
        paths = [Path(each) for each in listed if isinstance(each, str | os.PathLike)]
        arrays = [each for each in listed if not isinstance(each, str | os.PathLike)]
        self.saved = list(filter(outputs.is_saved, paths))
        images = [path for path in paths if path not in self.saved]
        self.found = find_files(
            images, recursive=recursive, wanted=outputs.is_measurable, output_folder=self.output
        )
        loaded = [*self.saved, *map(Path, _listed(overlay))]
        for path in loaded:
            self.results.load(path)
        self.inputs = [
            *loaded,
            *self.found.files,
            *(v for v in named.values() if isinstance(v, str | os.PathLike)),
        ]
        named |= {name: path for path, name in outputs.image_names(self.found.files).items()}
        return named | {f"array {number}": array for number, array in enumerate(arrays, 1)}

    @property
    def anchor(self) -> str:
        return self._anchor or self.results.default_anchor()

    def add(self, job: Job, measured: Measured) -> None:
        self.results.points += measured.points
        self._notes[job.image].update(measured.notes)
        if measured.refusal:
            self._refusals[job.image, measured.refusal].add(job.codec)

    def notes(self) -> Iterator[str]:
        """What several jobs say of one image is said once."""
        lines = [(image, note) for image, notes in self._notes.items() for note in notes]
        for (image, reason), codecs in self._refusals.items():
            names = ", ".join(map(label_of, sorted(codecs, key=rank_of)))
            lines.append((image, f"{names} {'is' if len(codecs) == 1 else 'are'} left out: {reason}"))
        return (f"{image}: {note}" for image, note in sorted(lines))

    def methods(self) -> dict[str, str]:
        """The fixed options of each codec that was measured."""
        present = self.results.codecs() - set(SWEEPS)
        return {codec: method_of(codec, self.settings) for codec in self.codecs if codec in present}

    def drawings(self) -> dict[str, Any]:
        tuned = ", tuned for the eye" if self.jobs and self.settings.tune == "perceptual" else ""
        return self.results.drawings(self.anchor, self.title, tuned)

    def finish(self) -> list[str]:
        """Writes the files, and gives their names."""
        results = self.results
        results.points = merged(results.points)
        if self.jobs and not self.settings.chosen:
            results.drop_if_same("jpeg444", "jpeg")  # As on grey images.
        if not results.points and not (self.saved and results.published):
            way_out = "choose other --codecs"
            if not (self.jobs or self.saved):
                way_out = "name images or points.csv, or use -r for subfolders"
            raise FormatError("; ".join(["there is nothing to plot", *islice(self.notes(), 1), way_out]))
        if not self.output:
            return []
        files = dict(results.data_files(self.methods())) if self.jobs else {}
        for name, drawing in self.drawings().items():
            files |= {f"{name}.{format}": render(drawing, format, self.captions) for format in self.formats}
        files[outputs.TABLE_FILE] = tables_to_csv(results.tables(self.anchor))
        write_folder(self.output, files, force=self.force, inputs=self.inputs)
        return list(files)

    def text(self) -> str:
        paragraphs = [
            [f"note: {note}" for note in self.notes()],
            [f"skipped: {path}" for path in self.found.skipped],
            [f"{label_of(codec)}: {method}" for codec, method in self.methods().items()],
            *self.results.paragraphs(self.anchor, each_k=bool(self.settings.components)),
        ]
        return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)


def _listed(value: Any) -> list:
    return list(value) if isinstance(value, list | tuple | range | Iterator) else [value]
