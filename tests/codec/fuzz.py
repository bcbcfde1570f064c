"""Damages frozen files behind a repaired checksum. A long run: python -m tests.codec.fuzz 100000 [SEED]"""

import random
import sys
import time
import warnings
import zlib
from collections import Counter
from pathlib import Path

import pca_image
from pca_image.codec.describe import describe

FROZEN = Path(__file__).with_name("frozen")
MAX_PIXELS = 200_000


def sealed(body):
    return bytes(body) + zlib.crc32(body).to_bytes(4, "little")


def mutant(data, chance):
    body = bytearray(data[:-4])
    for _ in range(chance.choice([1, 1, 1, 2, 5])):
        # Most of the structure lies near the start.
        at = min(4 + int((len(body) - 4) * chance.random() ** chance.choice([1, 3])), len(body) - 1)
        kind = chance.random()
        if kind < 0.35:
            body[at] ^= 1 << chance.randrange(8)
        elif kind < 0.7:
            body[at] = chance.choice([0, 1, 127, 128, 255, chance.randrange(256)])
        elif kind < 0.9:
            run = len(body[at : at + chance.randrange(2, 40)])
            body[at : at + run] = chance.choice([bytes(run), b"\xff" * run, chance.randbytes(run)])
        else:
            body[at : at + chance.randrange(4)] = chance.randbytes(chance.randrange(1, 4))
    return sealed(body)


def outcome(data, read):
    with warnings.catch_warnings(action="error"):
        try:
            read(data, max_pixels=MAX_PIXELS)
        except pca_image.FormatError:
            return "refused"
    return "read"


def fuzz(cases, seed=0):
    """How many cases were read and how many refused, and the longest time. Any other end raises."""
    files = [path.read_bytes() for path in sorted(FROZEN.glob("*.pca"))]
    outcomes, longest = Counter(), 0.0
    for case in range(cases):
        chance, start = random.Random(f"{seed} {case}"), time.perf_counter()
        data = mutant(chance.choice(files), chance)
        try:
            outcomes[outcome(data, describe if case % 8 == 0 else pca_image.decode)] += 1
        except BaseException as error:
            error.add_note(f"seed {seed}, case {case}: {data.hex()}")
            raise
        longest = max(longest, time.perf_counter() - start)
    return outcomes, longest


if __name__ == "__main__":
    print(*fuzz(*map(int, sys.argv[1:])))
