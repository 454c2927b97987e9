"""The limit when the old option's rate is free to drift."""
