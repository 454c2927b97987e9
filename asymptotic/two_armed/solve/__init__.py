"""Finding the minimax or the Bayes strategy."""
