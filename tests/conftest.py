import os
from pathlib import Path

import bpy
import pytest
from hypothesis import settings

from support.scenes import add, add_rig

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@bpy.app.handlers.persistent
def renew_owner_of_context(*_):
    """Keep `bpy.context` from pointing at a scene that a load has freed.

    In Blender 4.2, reading `context.layer_collection`, as Rigify does, makes the scene the owner of `bpy.context` for
    good. Setting `context.window.scene`, as the glTF exporter does, then writes to that scene. Reading again renews it.
    """
    _ = bpy.context.layer_collection


bpy.app.handlers.load_post.append(renew_owner_of_context)


def pytest_report_header():
    return f"bpy {bpy.app.version_string}"


def pytest_sessionstart():
    wanted = os.environ.get("TRUEUP_EXPECT_BPY")
    if wanted and not bpy.app.version_string.startswith(f"{wanted}."):
        raise pytest.UsageError(f"expected bpy {wanted}, found {bpy.app.version_string}")


@pytest.fixture(scope="session", autouse=True)
def bytecode_cache(tmp_path_factory):
    """Where Python may keep no bytecode beside the source, the processes that tests start keep it in a folder of ours.

    Compiling Blender's scripts anew takes most of such a process's time.
    """
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture(scope="session", autouse=True)
def preferences_folder(tmp_path_factory):
    """What True Up remembers for a user goes to a folder of ours, also from the processes that tests start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLENDER_USER_CONFIG", str(tmp_path_factory.mktemp("preferences")))
        yield


@pytest.fixture
def scene():
    """A new, empty scene."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def path(scene, tmp_path):
    """Where to export a new, empty scene."""
    return tmp_path / "model.fbx"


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
    # A window manager may outlive the loading of a file, and with it what a test has ticked in a panel.
    manager = bpy.context.window_manager
    for name in dir(manager):
        if name.startswith("trueup_"):
            manager.property_unset(name)
    trueup.unregister()


@pytest.fixture(scope="session")
def corpus():
    """The folder of values that Unity wrote."""
    if not (folder := os.environ.get("TRUEUP_CORPUS")):
        pytest.skip("TRUEUP_CORPUS does not name the folder of Unity's recorded values")
    return Path(folder).absolute()
