"""spark-submit jobs/predict_classes.py OUT DEST [options]"""

import sys

from sparkwalk.cli import main

if __name__ == "__main__":
    main(["predict", "classes", *sys.argv[1:]])
