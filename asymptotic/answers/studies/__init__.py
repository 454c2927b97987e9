"""Answers that set one problem beside another."""
