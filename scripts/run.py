"""`splatscope`, from a checkout: installs what is missing, then runs it with the same arguments."""

import sys

from prepare import ROOT, hand_over, prepare

if __name__ == "__main__":
    prepare("run")
    hand_over(ROOT / "splatscope.py", *sys.argv[1:])
