"""Puts the clips of a clip file on its model, as Unity does when it plays them."""

from dataclasses import replace

from ...asset import Asset, ClipCurve


def with_clips_of(model: Asset, clip_file: Asset, file_name: str) -> tuple[Asset, list[str]]:
    """The model with the clips of that file too, and a sentence for each way in which the two do not fit.

    Unity finds the target of a curve by the names on the path to its node, and a shape by its name.
    """
    in_model: dict[tuple[tuple[str, ...], int], int] = {path: node for node, path in enumerate(_paths(model))}
    node_of = [in_model.get(path) for path in _paths(clip_file)]
    if None in node_of or len(node_of) != len(model.nodes):
        return model, [f"{file_name} has other nodes than its model"]
    if (clip_file.frame_rate, clip_file.metres_per_unit) != (model.frame_rate, model.metres_per_unit):
        return model, [f"{file_name} has another frame rate or unit than its model"]
    shapes = {}
    for in_clip_file, node in zip(clip_file.nodes, node_of, strict=True):
        if in_clip_file.mesh is not None and (mesh := model.nodes[node or 0].mesh) is not None:
            places = {shape.name: place for place, shape in enumerate(model.meshes[mesh].shapes)}
            for index, shape in enumerate(clip_file.meshes[in_clip_file.mesh].shapes):
                if shape.name in places:
                    shapes[in_clip_file.mesh, index] = mesh, places[shape.name]

    def on_model(curve: ClipCurve) -> ClipCurve | None:
        if curve.channel != "shape":
            return curve._replace(target=node_of[curve.target] or 0)
        found = shapes.get((curve.target, curve.component))
        return curve._replace(target=found[0], component=found[1]) if found else None

    clips = (clip._replace(curves=tuple(filter(None, map(on_model, clip.curves)))) for clip in clip_file.clips)
    return replace(model, clips=(*model.clips, *clips)), []


def _paths(asset: Asset) -> list[tuple[tuple[str, ...], int]]:
    """The names from the top down to each node, and how many nodes before it have the same."""
    names: list[tuple[str, ...]] = []
    for node, parent in zip(asset.nodes, asset.parents.tolist(), strict=True):
        names.append((*(names[parent] if parent >= 0 else ()), node.name))
    seen: dict[tuple[str, ...], int] = {}
    paths = []
    for path in names:
        seen[path] = seen.get(path, -1) + 1
        paths.append((path, seen[path]))
    return paths
