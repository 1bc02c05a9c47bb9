"""The thresholds panel is moving to `panels`."""

from ...settings.option_types import Group
from ...settings.options import options_in

THRESHOLDS = options_in(Group.THRESHOLDS)
