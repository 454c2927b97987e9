"""How good a strategy is, and how well-known ones do."""
