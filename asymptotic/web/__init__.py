"""The page in the browser. Start at `part.py`."""
