"""From a norm to its operator, by a classifier in place of the parser."""
