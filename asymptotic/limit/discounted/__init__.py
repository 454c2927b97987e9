"""The limit in which time has the weight exp(−t) and no end.

With a known or a drifting baseline the equation loses t. A steady one keeps both of its times, so
`limit/steady.py` solves it. See docs/mathematics/discounting.md.
"""
