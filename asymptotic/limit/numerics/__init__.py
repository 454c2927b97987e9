"""The grids, costs and searches that the limits share."""
