"""Exact recursions for Bernoulli trials. They never import `limit`."""
