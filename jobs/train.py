"""spark-submit jobs/train.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
