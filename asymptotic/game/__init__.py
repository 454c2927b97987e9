"""Minimax problems. `loop` solves them all; the other modules state them and bound regrets."""
