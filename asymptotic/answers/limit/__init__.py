"""Answers about the diffusion limit."""
