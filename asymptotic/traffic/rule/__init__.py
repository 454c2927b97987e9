"""The rule that a user holds: a plan, its file and its regret."""
