"""The rule that a user holds: a strategy, its file and its regret."""
