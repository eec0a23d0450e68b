"""spark-submit jobs/predict_links.py OUT DEST [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["predict", "links", *sys.argv[1:]])
