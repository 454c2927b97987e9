import sys

from asymptotic.cli import main

sys.exit(main())
