"""Short ways to ask what a check found."""

import numpy as np

from trueup import api


def warnings(**options):
    return [finding for finding in api.check(**options).findings if finding.severity != "note"]


def warned(**options):
    return [finding.code for finding in warnings(**options)]


def noted(**options):
    return [finding.code for finding in api.check(**options).findings if finding.severity == "note"]


def about_z(*degrees, every=10):
    return {1 + every * place: (0, 0, angle) for place, angle in enumerate(degrees)}


def of_code(code, **options):
    return [finding for finding in api.check(**options).findings if finding.code == code]


def turned(degrees, sign=1):
    """A quaternion about Z as Blender orders it, which counts a turn past 180° instead of wrapping it."""
    return sign * np.array([np.cos(np.radians(degrees / 2)), 0, 0, np.sin(np.radians(degrees / 2))])


def quaternions(*degrees, every=10):
    return {1 + every * index: turned(angle) for index, angle in enumerate(degrees)}


def shelve(data_block, name):
    """Rename the active action, and leave it to a fake user."""
    action = data_block.animation_data.action
    action.name, action.use_fake_user = name, True
    data_block.animation_data.action = None
    return action
