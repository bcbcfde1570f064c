"""Running a plan's jobs here, on local workers or on a cluster.

Workers only turn one file into the bytes of another. This process checks and writes every output.
"""

import os
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pca_image.cores import usable_cores
from pca_image.files.batch.plan import PIPE, Job, Plan
from pca_image.files.batch.pool import on_workers
from pca_image.files.batch.progress import QUIET_SECONDS, ProgressBar
from pca_image.files.evidence import is_made_from, notes_origin
from pca_image.files.metadata.sidecars import sidecars_of
from pca_image.files.origin import digest_of
from pca_image.files.output import check_output, identity, in_the_way, write_atomically
from pca_image.files.report import DONE_BEFORE, Report, report_without_image
from pca_image.files.traits import Traits
from pca_image.processes import outcome_of

Converted = tuple[bytes, Report]
Convert = Callable[..., Converted]  # `compressed` or `decompressed`, with its settings.
Outcomes = Generator[tuple[Job, Report | Exception], None, None]

EXISTS = "already exists; use --skip-existing to keep what is done, or -f to overwrite it"


@dataclass(frozen=True)
class Runner:
    """Where the work is done."""

    cores: int | None = None
    cluster: str | None = None
    quiet: bool = False
    sends_sidecars: bool = False  # Whether the sources are images, which may have a world file or the like.

    def converted(
        self, convert: Convert, jobs: Sequence[Job], is_batch: bool = True
    ) -> Generator[tuple[Job, Converted | Exception], None, None]:
        if not jobs:
            return
        if self.cluster:
            from pca_image.files.batch.cluster import Cluster

            with closing(Cluster(self.cluster)) as cluster:
                yield from cluster.run(partial(_call, convert, 1), jobs, self._with_its_bytes)
        elif is_batch:
            cores = self.cores or usable_cores()
            yield from on_workers(partial(_call, convert, max(cores // len(jobs), 1)), jobs, cores)
        else:
            with ProgressBar("tile", quiet=self.quiet, delay=QUIET_SECONDS) as bar:
                result = _call(partial(convert, progress=bar), self.cores, jobs[0])
            yield jobs[0], result

    def _with_its_bytes(self, job: Job) -> Job:
        """A cluster's workers share no disk with us."""
        if isinstance(job.source, bytes):
            return job
        sidecars = sidecars_of(job.source) if self.sends_sidecars else {}
        return replace(job, source=job.source.read_bytes(), sidecars=sidecars)


def _call(convert: Convert, threads: int | None, job: Job) -> Converted:
    if job.sidecars:
        convert = partial(convert, sidecars=job.sidecars)
    return convert(job.source, name="standard input" if job.name == PIPE else job.name, threads=threads)


class Outputs:
    """Writes a plan's outputs: never over one of its inputs, nor over each other."""

    def __init__(self, plan: Plan, force: bool = False, skip_existing: bool = False) -> None:
        self.force, self.skip_existing = force, skip_existing
        paths = (Path("/dev/stdin" if job.name == PIPE else job.name) for job in plan.jobs)
        self._inputs = {identity(path): path for path in paths if path not in plan.links}
        self._written: set[tuple[int, int] | None] = set()

    def check(self, job: Job) -> bool:
        """Raises if the output must not be written. True if it exists, and may have been done before."""
        if isinstance(job.source, Path):
            job.source.stat()
        if not job.output:
            return False
        self.protect(job.output)
        if os.path.isfile(job.output) and not self.force:
            if self.skip_existing:
                return True
            raise in_the_way(job.output, EXISTS)
        check_output(job.output, force=self.force)
        return False

    def protect(self, output: Path) -> None:
        """Raises if not even -f may replace `output`."""
        if found := identity(output):
            check_output(output, force=True, inputs=[self._inputs[found]] if found in self._inputs else [])
            if found in self._written:  # The disk takes two names for one.
                raise in_the_way(output, "is the output of another input; choose another output")

    def write(self, output: Path, data: bytes | BinaryIO, like: Traits | None) -> None:
        write_atomically(output, data, force=self.force, like=like)
        self._written.add(identity(output))

    def deliver(self, job: Job, data: bytes, report: Report) -> Report:
        if not job.output:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif self.check(job):
            return done_before(job, digest_of(job.output) == digest_of(data))
        else:
            self.write(job.output, data, job.make_room())
        return Report(report, input=job.name, output=str(job.output or PIPE))


def done_before(job: Job, is_its_output: bool) -> Report:
    """An output that exists counts as done only if it came from this input."""
    if not is_its_output:
        reason = f"exists, but was not made from {job.name}; choose another output, or overwrite it with -f"
        raise in_the_way(str(job.output), reason)
    return report_without_image(DONE_BEFORE, job.name, job.output)


def output_is_from_source(job: Job, frame: int | None, max_pixels: int) -> bool:
    assert job.output
    return is_made_from(job.output, job.source, frame, max_pixels)


def output_is_original(job: Job) -> bool | None:
    """True if the output is the very file that the `.pca` was made from. Else that is not known yet."""
    assert job.output
    return notes_origin(job.source, digest_of(job.output)) or None


def run_plan(
    plan: Plan,
    convert: Convert,
    runner: Runner,
    outputs: Outputs,
    is_its_output: Callable[[Job], bool | None],
) -> Outcomes:
    """Yields each job as it ends. Where `is_its_output` gives None, the output is made again and compared."""
    existing: list[Job] = []
    to_do: list[Job] = []
    for job in plan.jobs:
        if isinstance(exists := outcome_of(outputs.check, job), Exception):
            yield job, exists
        else:
            (existing if exists else to_do).append(job)
    with closing(on_workers(is_its_output, existing, runner.cores)) as answers:
        for job, answer in answers:
            if answer is None:
                to_do.append(job)
            else:
                yield job, answer if isinstance(answer, Exception) else outcome_of(done_before, job, answer)
    with closing(runner.converted(convert, to_do, plan.is_batch)) as results:
        for job, result in results:
            yield job, result if isinstance(result, Exception) else outcome_of(outputs.deliver, job, *result)
