"""A result in; sentences, tables, JSON values and plots out. Nothing here knows a front end.

Each question has a module, whose `answer` turns the library's result into an `Answer`. Where a
question takes several calls or a choice between them, the module's `ask` makes those too.
"""
