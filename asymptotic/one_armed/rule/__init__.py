"""The rule that a user holds: a stopping table or a design, its file and its regret."""
