"""The four parts, in the order of their tabs."""

from asymptotic.web.parts import design, follow, limit, plan

PARTS = {module.PART.key: module.PART for module in (plan, design, follow, limit)}
