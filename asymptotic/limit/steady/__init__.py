"""The limit when the old option's rate is steady but unknown."""
