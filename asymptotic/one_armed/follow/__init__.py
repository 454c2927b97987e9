"""Following a stopping rule on data. It needs no solver."""
