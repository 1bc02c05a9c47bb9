import pytest


@pytest.fixture
def path(scene, tmp_path):
    """Where to export a new, empty scene."""
    return tmp_path / "model.fbx"
