"""Plays the part of Blender's event loop, which runs no timers without a window."""

import math

import bpy

from trueup.ui.checking.rows import last_check
from trueup.ui.checking.watcher import recheck


def settle():
    """What the list holds once the live check has caught up."""
    bpy.context.view_layer.update()
    assert recheck(bpy.context, math.inf)
    checked = last_check(bpy.context)
    return list(checked.findings) if checked else []


def live_codes():
    settle()
    return listed_warnings()


def listed_warnings():
    """The codes that the list holds now, without its notes."""
    checked = last_check(bpy.context)
    return [finding.code for finding in checked.findings if finding.severity != "note"] if checked else []
