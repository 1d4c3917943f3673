import sys

from deontic_jax.cli.main import main

sys.exit(main())
