"""From a file or a data frame to counts by period and option. It knows no rule.

The path is: `sources` (a typed `Table`), `roles` (what each column is), `rows` (numbers), and
`reader` (one `Counts`).
"""
