"""The array kernels beside the faster of SciPy and a mathutils loop."""

import numpy as np
from mathutils import Euler, Quaternion
from scipy.spatial.transform import Rotation

from trueup.unity import batch

from .measure import Figure, best_of

COUNT = 500_000


def run():
    random = np.random.default_rng(0)
    degrees = random.uniform(-180, 180, (COUNT, 3))
    a, b = batch.euler_to_quaternion(degrees), batch.euler_to_quaternion(degrees[::-1])
    # The loops get their objects made beforehand.
    eulers = [Euler(angles, "ZXY") for angles in np.radians(degrees).tolist()]
    starts, ends = ([Quaternion(q) for q in np.roll(side, 1, axis=1).tolist()] for side in (a, b))

    def scipy_slerp():
        start = Rotation.from_quat(a)
        return (start * (start.inv() * Rotation.from_quat(b)) ** 0.3).as_quat()

    contests = {
        "Euler to quaternion": (
            lambda: batch.euler_to_quaternion(degrees),
            lambda: Rotation.from_euler("zxy", degrees, degrees=True).as_quat(),
            lambda: [euler.to_quaternion() for euler in eulers],
        ),
        "Quaternion to Euler": (
            lambda: batch.quaternion_to_euler(a),
            lambda: Rotation.from_quat(a).as_euler("zxy", degrees=True),
            lambda: [start.to_euler("ZXY") for start in starts],
        ),
        "Slerp": (
            lambda: batch.slerp(a, b, 0.3),
            scipy_slerp,
            lambda: [start.slerp(end, 0.3) for start, end in zip(starts, ends, strict=True)],
        ),
    }
    for name, (ours, scipy, loop) in contests.items():
        peers = {"SciPy": best_of(3, scipy), "mathutils loop": best_of(3, loop)}
        yield Figure(f"{name}, {COUNT:,}", best_of(3, ours), *min(peers.items(), key=lambda peer: peer[1]))
