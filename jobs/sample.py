"""spark-submit jobs/sample.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["sample", *sys.argv[1:]])
