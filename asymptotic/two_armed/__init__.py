"""Two unknown rates, solved exactly."""
