"""Social norms in text: judge actions, invert norms, tag dialogues."""
