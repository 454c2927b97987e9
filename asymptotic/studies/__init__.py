"""Where problems meet: limits against exact recursions, and the price of memory."""
