import pytest

from support.commands import new_door
from support.findings import about_z
from support.scenes import add, add_mesh, key
from trueup import api
from trueup.report import Run
from trueup.results import FileResult, Result


@pytest.fixture(scope="session")
def hostile():
    """A name that a page, a spreadsheet and a terminal would each act on."""
    return '=1+1<img src=x onerror="document.title=7">\x1b[2J\t&'


@pytest.fixture(scope="session")
def run(hostile, tmp_path_factory):
    """A file with findings, a fine one and a failed one."""
    new_door()
    fine = api.export(tmp_path_factory.mktemp("report") / "fine.fbx")
    key(add(hostile), "rotation_euler", about_z(170, -170))
    key(add("Arm"), "rotation_euler", {1: (0, 60, 0), 21: (30, 120, 45)})
    key(add("Lid", rotation_mode="QUATERNION"), "rotation_quaternion", {1: (1, 0, 0, 0), 9: (-1, 0, 0, 0.1)})
    add_mesh("ドア", scale=(-2, 2, 2))
    add("Broken", scale=(float("nan"), 1, 1))
    faulty = Result("clean", api.inspect().nodes, api.check().findings, changes=["Door takes the short way."])
    files = [FileResult(f"{hostile}.blend", faulty), FileResult("fine.blend", fine)]
    return Run("check", [*files, FileResult("cut.blend", error="the file is truncated")])
