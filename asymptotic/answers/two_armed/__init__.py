"""Answers about two unknown arms."""
