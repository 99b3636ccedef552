"""The same as `viewaug train`. Try `python train.py --help`."""

import sys

from viewaug.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
