"""Carries out one task in this process's Blender."""

from dataclasses import replace
from pathlib import Path

from ..errors import FileError, TrueUpError
from ..findings import Finding
from ..jobs.checking import check_scene
from ..jobs.exporting import export_scene
from ..jobs.fixing import fix_scene
from ..jobs.inspecting import inspect_scene
from ..jobs.inspecting_fbx import inspect_fbx
from ..results import FileResult, Result
from ..scene import files, saving
from ..scene.stage import Stage
from ..scene.storage import settings_of
from ..settings import Settings
from .task import Task


def perform(task: Task, already_open: bool = False) -> FileResult:
    """Whatever goes wrong fails this file alone."""
    try:
        result = _result_of(task, already_open)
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
    if path.suffix.lower() == ".fbx":
        return inspect_fbx(path, task.options, task.frame)
    if not already_open:
        files.open_blend(path, task.run_scripts)
    stage = Stage.of()
    if task.command == "export":
        return export_scene(stage, Path(task.output or ""), task.options, longer_stems=task.longer_stems)
    settings = settings_of(stage.scene, task.options)
    if task.command == "inspect":
        return inspect_scene(stage, settings, task.frame)
    result = check_scene(stage, settings) if task.command == "check" else _fix(task, stage, settings)
    return replace(result, nodes=inspect_scene(stage, settings).nodes) if task.with_nodes else result


def _fix(task: Task, stage: Stage, settings: Settings) -> Result:
    source, output = Path(task.path), Path(task.output or "")
    result = fix_scene(stage, settings)
    if not result.changes:
        if output == source:
            return result
        saving.copy_file(source, output)
        return replace(result, outputs=[str(output)])
    findings = result.findings
    if (upgrade := saving.upgrade_warning()) and not task.upgrade:
        if output == source:
            raise FileError(f"it was not changed. {upgrade} Pass --upgrade to allow that")
        advice = "Run with --blender and the team's own version, or pass --upgrade to accept it."
        findings = settings.judged([*findings, Finding("newer-blender", "warning", None, None, None, upgrade, advice)])
    saving.save_replacement(source, output)
    return replace(result, findings=findings, outputs=[str(output)])
