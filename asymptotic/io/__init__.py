"""Our own files: the envelope of a saved rule, and writing a file whole or not at all."""
