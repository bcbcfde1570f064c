"""The adaptive codec as the decoder knows it: what a tile holds, and how it becomes pixels."""
