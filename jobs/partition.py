"""spark-submit jobs/partition.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["partition", *sys.argv[1:]])
