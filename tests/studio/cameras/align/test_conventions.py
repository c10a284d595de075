import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from studio.cameras.align.conventions import Evidence
from studio.cameras.model import Pose, Similarity
from tests.datasets import assert_same_pose, random_pose

OPENGL = Pose(np.diag([1.0, -1, -1]), np.zeros(3))
WORLD = Similarity(0.3, Rotation.from_rotvec([0.3, 1.2, -2]).as_matrix(), np.array([5.0, -2, 9]))
MIRROR = np.diag([1.0, 1, -1])


def reordered(pose, shift):
    quaternion = np.roll(Rotation.from_matrix(pose.rotation).as_quat(), shift)
    return Pose(Rotation.from_quat(quaternion).as_matrix(), pose.translation)


MISTAKES = {
    "y and z axes were flipped": lambda p: p @ OPENGL,
    "x right, y up, z forward": lambda p: Pose(p.rotation * (1, -1, 1), p.translation),
    "x forward, y left, z up": lambda p: Pose(p.rotation[:, [2, 0, 1]] * (1, -1, -1), p.translation),
    "matrices were inverted": Pose.inverse,
    "inverted.*flipped": lambda p: (p @ OPENGL).inverse(),
    "were inverted": lambda p: (p @ OPENGL).inverse() @ OPENGL,
    "transposed": lambda p: Pose(p.rotation.T, p.translation),
    "positions were those": lambda p: Pose(p.rotation, p.inverse().translation),
    "quaternion order.*w x y z was given": lambda p: reordered(p, 1),
    "quaternion order.*x y z w was given": lambda p: reordered(p.inverse(), -1).inverse(),
    "another world.*scaled by 3.33": WORLD.move_pose,
    "flipped.*another world": lambda p: WORLD.move_pose(p) @ OPENGL,
    "another world.*mirrored": lambda p: Pose(MIRROR @ p.rotation @ MIRROR, MIRROR @ p.translation),
}


def shaken(pose, rng, degrees, distance):
    turn = Rotation.from_rotvec(rng.normal(0, degrees / 3**0.5, 3), degrees=True).as_matrix()
    return pose @ Pose(turn, rng.normal(0, distance / 3**0.5, 3))


@pytest.mark.parametrize("words", MISTAKES)
def test_each_mistake_is_named_and_undone_despite_one_false_anchor(words):
    rng = np.random.default_rng(len(words))
    true = [random_pose(rng) for _ in range(6)]
    found = [*(shaken(pose, rng, 0.01, 0.001) for pose in true[:4]), random_pose(rng)]
    correction = Evidence([MISTAKES[words](pose) for pose in true[:5]], found, [5.0] * 5).explain()
    assert re.search(words, correction.words())
    assert ("another world" in words) == bool(correction.world)
    assert_same_pose(correction.apply(MISTAKES[words](true[5])), true[5], 0.02 if correction.world else 1e-9)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_noise_is_not_taken_for_a_convention(count):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        true = [random_pose(rng) for _ in range(count)]
        given = [shaken(pose, rng, 8, 0.4) for pose in true]
        assert Evidence(given, true, [5.0] * count).explain().changes_nothing


def test_unrelated_poses_have_no_explanation():
    rng = np.random.default_rng(0)
    poses = [random_pose(rng) for _ in range(10)]
    assert Evidence(poses[:5], poses[5:], [5.0] * 5).explain() is None
