"""spark-submit jobs/report.py OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["report", *sys.argv[1:]])
