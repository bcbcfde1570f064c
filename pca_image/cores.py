"""How many cores there are to share work among, and how."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

may_fork = ContextVar("may_fork", default=False)


def usable_cores() -> int:
    """Those that this process may run on, where the system can tell."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def forking() -> Iterator[None]:
    """Lets the codec fork, which scales better than threads that wait for the interpreter's lock.

    That is safe only on Linux, and in a program that knows all its threads: so not in a library's caller.
    """
    before = may_fork.set(sys.platform == "linux")
    try:
        yield
    finally:
        may_fork.reset(before)
