"""How good a plan is, and how its rivals do."""
