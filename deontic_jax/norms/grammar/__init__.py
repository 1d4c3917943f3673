"""The parser's insides. Start at clauses.py, which lists the readers in order."""
