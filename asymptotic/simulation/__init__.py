"""Playing any rule on random outcomes. Start at `policy.py`, and then `loop.py`."""
