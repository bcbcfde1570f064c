"""What the adaptive encoder tries at each effort."""

from typing import NamedTuple


class Effort(NamedTuple):
    restoration: int


EFFORTS = {effort: Effort(0) for effort in range(1, 10)}
