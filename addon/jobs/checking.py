from ..results import Result


def check_scene(stage, settings, objects=None):
    return Result()
