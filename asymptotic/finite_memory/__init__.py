"""Discounted rules with a few states, after Schlag (2003)."""
