"""Fuzzes the player's socket, message, plan and store parsers under ASan and UBSan, in the rig.

    python -m scripts.fuzz_player --seconds 600 --seed 7

It exits with 1 on any finding.
"""

import argparse
import sys
import time
from contextlib import closing

from tests.device.player.fuzzing import Fuzzer
from tests.rig.phone import Rig


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with closing(Rig()) as rig:
        fuzzer = Fuzzer(rig, options.seed)
        until = time.monotonic() + options.seconds
        while time.monotonic() < until:
            fuzzer.converse(200)
            fuzzer.garble()
        findings = fuzzer.finish()
    print(f"{fuzzer.sent:,} messages; answers: {dict(fuzzer.answers.most_common())}")
    print(findings or "No finding.")
    return int(bool(findings))


if __name__ == "__main__":
    sys.exit(main())
