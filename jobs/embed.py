"""spark-submit jobs/embed.py [EDGES] OUT [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["embed", *sys.argv[1:]])
