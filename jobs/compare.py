"""spark-submit jobs/compare.py links|classes|ranking [EDGES] OUT --method SETTINGS … [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
