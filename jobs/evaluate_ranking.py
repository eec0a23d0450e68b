"""spark-submit jobs/evaluate_ranking.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["evaluate", "ranking", *sys.argv[1:]])
