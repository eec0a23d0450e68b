"""spark-submit jobs/walk.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["walk", *sys.argv[1:]])
