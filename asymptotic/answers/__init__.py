"""A result in; sentences, tables, JSON values and plots out. Nothing here knows a front end.

`answer.py` says what an `Answer` is made of, and `results.py` finds the one for any result.
"""
