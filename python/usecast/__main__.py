"""`python -m usecast` is the `usecast` command."""

import sys

from ._native import main

sys.exit(main(sys.argv[1:]))
