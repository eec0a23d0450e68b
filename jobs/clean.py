"""spark-submit jobs/clean.py OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["clean", *sys.argv[1:]])
