import sys

from flywill.cli import main

sys.exit(main())
