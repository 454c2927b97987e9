"""Answers about a plan for an A/B test."""
