"""Many runs from one file: their definition, their folder, and running them."""
