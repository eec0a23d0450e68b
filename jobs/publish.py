"""spark-submit jobs/publish.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["publish", *sys.argv[1:]])
