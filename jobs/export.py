"""spark-submit jobs/export.py walks|samples|word2vec OUT DEST [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["export", *sys.argv[1:]])
