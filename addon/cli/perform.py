"""Carries out one task in this process's Blender."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import rules
from ..blender.data.context import SceneContext
from ..blender.state import files
from ..blender.state.storage import settings_of
from ..errors import FileError, TrueUpError
from ..files.staging import NotAllReplacedError, change_guard
from ..jobs.check.scene import check_scene
from ..jobs.clip_list import may_have_clips
from ..jobs.diff import diff_files
from ..jobs.export.on_save import export_saved_scene
from ..jobs.export.saved import export_all_steps, refuse_whole_scene_over_saved
from ..jobs.export.targets import Planner, write_plans
from ..jobs.fix import fix_scene
from ..jobs.inspect import inspect_scene
from ..jobs.inspect_fbx import inspect_fbx
from ..jobs.move import Move, places_for
from ..jobs.plan.export_plan import settings_for
from ..jobs.plan.output_names import file_identity
from ..results import FileResult, Result, joined
from ..settings import Settings
from ..settings.targets import Target
from ..steps import run_to_end
from .task import Task


def claim_outputs(task: Task, outputs: Iterable[Path]) -> None:
    """Claim these files among the call's workers, by files in a shared folder. Raises FileError if one is taken."""
    for output in outputs if task.claims else ():
        claim = Path(task.claims or "", hashlib.sha256(file_identity(output).encode(errors="replace")).hexdigest())
        try:
            with claim.open("xb") as file:
                file.write(task.path.encode(errors="replace"))
        except FileExistsError:
            other = claim.read_text(encoding="utf-8") or "another input"
            raise FileError(f"{other} already writes {output}; give one of the two another name") from None


def perform(task: Task, already_open: bool = False) -> FileResult:
    """Carry out a task. Any error becomes that file's result, so that the other files are still done."""
    try:
        result = _result_of(task, already_open)
    except NotAllReplacedError as error:
        return FileResult(task.path, Result(outputs=list(map(str, error.replaced))), str(error))
    except TrueUpError as error:
        return task.failed(str(error))
    except OSError as error:
        return task.failed(f"{error.filename or task.output}: {error.strerror}")
    except Exception as error:
        return task.failed(f"True Up failed on it; please report this: {type(error).__name__}: {error}")
    findings = result.findings if task.with_plots else [replace(found, _plot=None) for found in result.findings]
    nodes = result.nodes if task.with_nodes or task.command == "inspect" else []
    return FileResult(task.path, replace(result, findings=findings, nodes=nodes))


def _result_of(task: Task, already_open: bool) -> Result:
    path = Path(task.path)
    if task.saved_scene is not None:
        return export_saved_scene(path, task.saved_scene, task.run_scripts)
    if task.command == "move":
        places = places_for(path, Path(task.output) if task.output else None)
        return Move(places, task.run_scripts, task.options.get("keep_safe", True), task.upgrade).run()
    if task.old is not None:
        return diff_files(Path(task.old), path, task.options, task.run_scripts)
    if path.suffix.lower() == ".fbx":
        return inspect_fbx(path, task.options, task.frame)
    refuse_if_changed = change_guard(path) if task.output == task.path else lambda: None
    unread = None if already_open else files.open_blend(path, task.run_scripts)
    scene_context = SceneContext.of()
    if task.command == "export":
        result = _exported(task, scene_context)
        return replace(result, _lacks_clips=_has_skeleton(result) and not result.clips)
    settings = settings_of(scene_context.scene, task.options)
    if task.command == "inspect":
        return inspect_scene(scene_context, settings, task.frame)
    if task.command == "check":
        result = check_scene(scene_context, settings)
    else:
        result = _saved(task, fix_scene(scene_context, settings), settings, unread, refuse_if_changed)
    if not task.with_nodes:
        return result
    result = replace(result, nodes=inspect_scene(scene_context, settings).nodes)
    return replace(result, _lacks_clips=_has_skeleton(result) and not may_have_clips(scene_context, settings))


def _has_skeleton(result: Result) -> bool:
    return any(node.kind == "bone" for node in result.nodes)


def _exported(task: Task, scene_context: SceneContext) -> Result:
    claim = partial(claim_outputs, task)
    if task.output is None:
        return run_to_end(export_all_steps(scene_context, None, task.options, claim))
    output, planner = Path(task.output), Planner(scene_context, task.options, task.longer_stems)
    settings = settings_for(scene_context, output, task.options, planner.existing)
    if settings.saved:
        return run_to_end(export_all_steps(scene_context, output.parent, task.options, claim))
    if settings.split == "none" and output.exists():
        refuse_whole_scene_over_saved(scene_context, settings, output)
    plan = planner.plan(Target(task.output), output)
    return joined(run_to_end(write_plans(scene_context, [plan], claim)))


def _saved(
    task: Task, result: Result, settings: Settings, unread: str | None, refuse_if_changed: Callable[[], None]
) -> Result:
    """Save the result of `fix`. `unread` is Blender's message about data that it dropped on opening the file."""
    source, output = Path(task.path), Path(task.output or "")
    if not result.changes:
        if output == source:
            return result
        files.copy_file(source, output)
        return replace(result, outputs=[str(output)])
    findings = result.findings
    if (upgrade := files.loss_by_saving(unread)) and not task.upgrade:
        if output == source:
            raise FileError(f"it was not changed. {upgrade} Pass --upgrade to allow that")
        findings = settings.judged([*findings, rules.NEWER_BLENDER.finding(upgrade)])
    files.save_replacement(source, output, refuse_if_changed)
    return replace(result, findings=findings, outputs=[str(output)])
