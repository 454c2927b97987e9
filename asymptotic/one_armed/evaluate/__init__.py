"""How good a stopping rule is, and how its rivals do."""
