"""The slides' problem: the old option's rate is known. Start at `finite_difference.py`."""
