"""The diffusion limit. It imports no exact recursion, so their agreement is evidence."""
