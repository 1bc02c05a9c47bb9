import os
from pathlib import Path

import bpy
import pytest
from hypothesis import settings

from support.scenes import add, add_rig

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_report_header():
    return f"bpy {bpy.app.version_string}"


def pytest_sessionstart():
    wanted = os.environ.get("TRUEUP_EXPECT_BPY")
    if wanted and not bpy.app.version_string.startswith(f"{wanted}."):
        raise pytest.UsageError(f"expected bpy {wanted}, found {bpy.app.version_string}")


@pytest.fixture
def scene():
    """A new, empty scene."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture(params=["object", "bone"])
def target(request, scene):
    """An empty called Thing, or the bone Arm of a rig called Thing, in XYZ mode."""
    scene.frame_end = 40
    made = add("Thing") if request.param == "object" else add_rig("Thing").pose.bones["Arm"]
    made.rotation_mode = "XYZ"
    return made


@pytest.fixture
def addon(scene):
    """The add-on, registered."""
    import trueup

    trueup.register()
    yield
    trueup.unregister()


@pytest.fixture(scope="session")
def corpus():
    """The folder of values that Unity wrote."""
    if not (folder := os.environ.get("TRUEUP_CORPUS")):
        pytest.skip("TRUEUP_CORPUS does not name the folder of Unity's recorded values")
    return Path(folder).absolute()
