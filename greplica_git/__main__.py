import sys

from greplica_git.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
