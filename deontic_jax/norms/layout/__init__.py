"""How a rulebook is laid out: markup, lists and tables, and what they say beyond the words."""
