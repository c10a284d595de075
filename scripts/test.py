"""The tests, from a checkout: installs what is missing, then runs pytest with the same arguments."""

import os
import sys

from prepare import ROOT, hand_over, prepare

if __name__ == "__main__":
    prepare("test")
    os.chdir(ROOT)
    hand_over("-m", "pytest", *sys.argv[1:])
