"""Following a plan on data. It needs no solver."""
