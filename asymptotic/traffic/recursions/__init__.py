"""Exact recursions for splitting traffic."""
