"""Finding the minimax design. Start at `minimax.py`."""
