"""The passes over the states of two unknown arms."""
