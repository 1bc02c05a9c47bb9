"""Reads the values that were recorded in Unity 6, and sets the importer as it was set there."""

import json


def recorded(corpus, name):
    return json.loads((corpus / "unity6" / f"{name}.json").read_text(encoding="utf-8"))


def write_meta(model, meshes=None, human=None, **importer):
    """Write the `.meta` beside `model`. A key whose value is None is left out."""

    def lines(values, indent):
        return "".join(f"{indent}{key}: {value}\n" for key, value in (values or {}).items() if value is not None)

    text = "fileFormatVersion: 2\nguid: 00\nModelImporter:\n  meshes:\n" + lines(
        {"globalScale": 1} | (meshes or {}), "    "
    )
    text += "  humanDescription:\n" + lines(human, "    ") + lines(importer, "  ")
    model.with_name(f"{model.name}.meta").write_text(text, encoding="utf-8")
    return model
