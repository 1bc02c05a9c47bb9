"""Writes a scene as FBX on route `clean`, and proves each file."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..convert.importer import imported
from ..convert.nodes import nodes_of
from ..errors import SettingsError
from ..fbx.verdict import Verdict
from ..findings import Finding
from ..results import Proof, Result
from ..scene.actions import changes_with_time
from ..scene.keep import all_evaluated, outside_modes, pose_kept, skins_shown
from ..scene.parts import Part, chosen_objects, find_collection, parts_of
from ..scene.saving import replacing
from ..scene.stage import Stage, open_file
from ..scene.stock_export import mended_after_failure
from ..scene.storage import dismissals_of, stored_text
from ..scene.takes import Player, Take, action_takes, timeline
from ..scene.witness import unwritable
from ..settings import Settings, resolve
from .checking import check_scene
from .export_file import ExportFile
from .output_names import OutputNames

_PROVEN_FRAMES = 12
# Of a timeline on which nothing in the file was seen to move.
_PROVEN_STILL_FRAMES = 3


class Scope(NamedTuple):
    selection: bool = False
    collection: str | None = None


def export_scene(
    stage: Stage,
    path: Path,
    options: Mapping[str, object],
    scope: Scope | None = None,
    longer_stems: Sequence[str] = (),
) -> Result:
    """Files take their names only once all are written and read back, so a failure leaves the earlier ones."""
    path = path if path.suffix.lower() == ".fbx" else path.with_name(f"{path.name}.fbx")
    settings = _settings_for(stage, path, options)
    selection, collection = scope or Scope()
    within = find_collection(collection) if collection else None
    stage.view_layer.update()
    chosen = chosen_objects(stage, selection, within)
    names = OutputNames(path, longer_stems)
    parts = {names.for_part(part.name): part for part in parts_of(stage, chosen, settings, within)}
    importers = {target: _settings_for(stage, target, options) for target in parts}
    objects = list(dict.fromkeys(owner for part in parts.values() for owner in part.objects))
    with _garbage_left_alone(), ExitStack() as outputs:
        with outside_modes(stage, with_meshes=True):
            checked = check_scene(stage, settings, objects).findings
            scratch = {outputs.enter_context(replacing(target)): part for target, part in parts.items()}
            files = dict(zip(parts, _written(stage, settings, scratch, objects), strict=True))
        nodes = [node for target, file in files.items() for node in nodes_of(imported(file.model, importers[target]))]
    verdicts = {str(target): file.prover.verdict for target, file in files.items()}
    proofs = [
        Proof(
            target,
            1000 * found.metres,
            found.degrees,
            found.nodes,
            found.vertices,
            len({m.frame for m in found.frames}),
        )
        for target, found in verdicts.items()
    ]
    findings = settings.judged(_merged(stage, checked, [*verdicts.values()], chosen))
    return Result("clean", nodes, findings, outputs=list(verdicts), proofs=proofs)


def _settings_for(stage: Stage, path: Path, options: Mapping[str, object]) -> Settings:
    settings = resolve(options, path, stored_text(stage.scene), source=open_file())
    if options.get("route") and settings.route != "clean":
        raise SettingsError("export always writes route clean")
    return replace(settings, route="clean")


@contextmanager
def _garbage_left_alone() -> Iterator[None]:
    """The exporter's many small objects set off collections that take a third of the time and free nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _written(stage: Stage, settings: Settings, parts: Mapping[Path, Part], objects: Sequence[Any]) -> list[ExportFile]:
    """Each pose is shown once for all files: evaluating the scene costs more than reading it."""
    hidden = {owner for owner in objects if owner.hide_viewport}
    with all_evaluated(stage), skins_shown(stage, objects), pose_kept(stage) as undo, mended_after_failure(objects):
        whole = timeline(stage)
        actions = action_takes(objects) if settings.clips == "actions" else []
        player = Player(stage, undo, actions)
        files: dict[Path, ExportFile] = {}
        playing: dict[Take, list[ExportFile]] = defaultdict(list)
        resting: dict[ExportFile, Take] = {}
        for scratch, part in parts.items():
            takes = [take for take in actions if any(map(take.is_played_by, part.objects))]
            rest = (takes or actions or [whole])[0]
            player.show(rest, rest.first)
            file = files[scratch] = ExportFile(stage, settings, part, scratch, player.instances, hidden)
            resting[file] = rest
            for take in takes if settings.clips == "actions" else [whole]:
                playing[take].append(file)
        animated = changes_with_time(stage.scene)
        for take, users in playing.items() if animated else ():
            _record(player, take, [file for file in users if file.recorder.has_work])
        for file in files.values():
            file.write()
        _prove(player, playing, resting, animated)
    return list(files.values())


def _record(player: Player, take: Take, files: Sequence[ExportFile]) -> None:
    for frame in take.frames if files else ():
        player.show(take, frame)
        for file in files:
            file.recorder.record()
    for file in files:
        file.end_take(take)


def _prove(
    player: Player, playing: Mapping[Take, Sequence[ExportFile]], resting: Mapping[ExportFile, Take], animated: bool
) -> None:
    visits: dict[Take, dict[int, dict[ExportFile, None]]] = defaultdict(lambda: defaultdict(dict))
    for file, take in resting.items():
        visits[take][take.first][file] = None
    for take, files in playing.items():
        for file in files:
            if animated or file.witness.has_soft_meshes:
                count = _PROVEN_FRAMES if take.name in file.written_takes else _PROVEN_STILL_FRAMES
                # Uneven steps, so that a looping motion is not always caught in the same pose.
                for frame in np.rint(take.first + np.linspace(0, 1, count) ** 1.2 * (take.last - take.first)):
                    visits[take][int(frame)][file] = None
    for take, frames in visits.items():
        for frame in sorted(frames):
            player.show(take, frame)
            for file in frames[frame]:
                file.prove(take, frame, at_rest=resting[file] is take and frame == take.first)


def _merged(stage: Stage, checked: Sequence[Finding], verdicts: list[Verdict], chosen: Sequence[Any]) -> list[Finding]:
    """The proof has measured a skew in the file itself, so its finding replaces the check's."""
    left_out = Verdict()
    for name, reason in unwritable(chosen).items():
        left_out.missing(name, None, reason)
    found = dict.fromkeys(finding for verdict in (*verdicts, left_out) for finding in verdict.findings)
    proven = dismissals_of(stage.scene).without(found)
    measured = {finding.object for finding in proven if finding.code == "shear"}
    return [*proven, *(finding for finding in checked if finding.code != "shear" or finding.object not in measured)]
