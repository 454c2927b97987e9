"""A result in; sentences, tables and JSON out. Nothing here knows of any front end."""
