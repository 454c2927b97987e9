"""One unknown rate against a known one, solved exactly."""
