"""A file or a data frame in, counts out. Nothing here knows of any rule."""
