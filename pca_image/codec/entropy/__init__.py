"""Numbers to bits and back.

Each `code_*` function serves both directions: given a `Writer` and values it writes them, given a
`Reader` and None it reads them, and either way it returns them. So the two cannot drift apart.
"""
