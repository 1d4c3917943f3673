"""The parser's insides. Start at readers.py, which lists the readers in order."""
