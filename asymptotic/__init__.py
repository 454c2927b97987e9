"""Minimax-regret bandits: the diffusion limit, exact rules, and bounds that hold.

Each name is imported on first use, so importing the package costs next to nothing.
"""

import lazy_loader

from asymptotic.core.notebook import Displayed

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _summary(result: object) -> str:
    from asymptotic.answers.notebook import summary

    return summary(result)


Displayed.summary = _summary
