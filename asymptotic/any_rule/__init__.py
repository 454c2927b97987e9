"""Reading, evaluating and following a rule, be it a design, a table or a plan."""
