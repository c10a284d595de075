from tests.device.player.fuzzing import Fuzzer
from tests.rig.fixtures import rig as rig


def test_the_sanitizers_find_nothing(rig):
    fuzzer = Fuzzer(rig, seed=1)
    for _ in range(20):
        fuzzer.converse(50)
        fuzzer.garble()
    assert fuzzer.finish() == ""
    # The inputs reached the executor as well as the parser's refusals.
    for outcome in ("MALFORMED", "OVER_LIMIT", "DEVICE_LOST", "BAD_SHADERS", "Cost", "Contents", "Sample"):
        assert fuzzer.answers[outcome] >= 5, fuzzer.answers
