"""Finding the minimax plan. Start at `planning.py`."""
