"""Answers about a rule against a known rate."""
