"""spark-submit jobs/evaluate_links.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["evaluate", "links", *sys.argv[1:]])
