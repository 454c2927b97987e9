"""The diffusion limit. It never imports `lattice`, so their agreement is evidence."""
