"""Models from public Unity projects, beside the values that Unity stored for them."""

from support.commands import codes, report
from support.judges import assert_as_recorded, recorded_imports


def test_inspect_gives_unitys_values(corpus):
    status, files = report("inspect", corpus / "models", "--route", "blend")
    models = [model for model in recorded_imports(corpus) if model["source"].get("copy")]
    assert (status, len(models)) == (0, len(files))
    for model in models:
        nodes = {node["name"]: node for node in files[model["source"]["copy"].removeprefix("models/")]["nodes"]}
        for recorded in model["nodes"]:
            assert_as_recorded(nodes[recorded["name"]], recorded)


def test_the_blend_files_export_and_verify(corpus, tmp_path):
    _, files = report("export", corpus / "models", "--out-dir", tmp_path)
    assert len(files) >= 3
    for name, file in files.items():
        assert (file["status"], "export-mismatch" in codes(file)) == ("ok", False), name
        assert file["proofs"][0]["nodes"] == len(file["nodes"]) > 0
