"""The mathematics of the subject, which the demo shares, and the slides of `explain`."""
