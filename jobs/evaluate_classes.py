"""spark-submit jobs/evaluate_classes.py [EDGES] OUT --labels FILE [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["evaluate", "classes", *sys.argv[1:]])
