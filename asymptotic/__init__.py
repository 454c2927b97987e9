"""Minimax-regret bandits: the diffusion limit, exact rules, and bounds that hold.

Each name is imported on first use, so importing the package costs next to nothing.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
