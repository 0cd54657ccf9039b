import sys

from gatepilot_bringup.cli import main

if __name__ == "__main__":
    sys.exit(main())
