"""Export on Save: the tick box, the agreement to a destination, and the exports that saving starts."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ...blender.data.context import open_file
from ...blender.state.storage import store_text, stored_text
from ...cli.background import BackgroundExport, forget_exports
from ...errors import SettingsError, TrueUpError
from ...files.temporary_files import remove_leftovers
from ...jobs.export.on_save import UserRecord, destinations, is_complete, not_agreed, reached_by
from ...results import Result
from ...settings.targets import exports_on_save, with_export_on_save
from ..common import revision, status
from ..common.base import Command, redraw
from ..common.events import DISABLED, on
from ..common.state import unsaved

_SECONDS_BETWEEN_LOOKS, _SECONDS_IN_STATUS_BAR = 0.25, 8.0


@dataclass
class Outcome:
    """What became of one save of a scene. While its export is at work it has neither a result nor a problem."""

    export: BackgroundExport | None = None
    result: Result | None = None
    problem: str | None = None
    folders: frozenset[Path] = frozenset()
    edits: object = None
    """The count of edits at the time of the save."""

    @property
    def is_pending(self) -> bool:
        return self.result is None and self.problem is None


@dataclass
class _Session:
    outcomes: dict[Path, Outcome] = field(default_factory=dict)
    """By the folder of the scene's `UserRecord`. They stay when another file is opened, as the exports go on."""
    agreed_before_saving: dict[int, list[str]] = field(default_factory=dict)
    """By the scene's session UID, while the file has never been saved."""
    agreements: int = 0


def is_ticked(scene: Any) -> bool:
    with suppress(SettingsError):
        return exports_on_save(stored_text(scene))
    return False


def record_of(scene: Any) -> UserRecord | None:
    return UserRecord(blend, scene.name_full) if (blend := open_file()) else None


def agreed(scene: Any) -> list[str]:
    if record := record_of(scene):
        return record.agreed()
    return unsaved[_Session].agreed_before_saving.get(scene.session_uid, [])


def agreements() -> int:
    """A count that rises whenever the user agrees to a destination or withdraws that."""
    return unsaved[_Session].agreements


def _agree_to(scene: Any, paths: Iterable[str | Path]) -> None:
    session = unsaved[_Session]
    session.agreements += 1
    if record := record_of(scene):
        record.agree_to(paths)
    else:
        session.agreed_before_saving[scene.session_uid] = list(map(str, paths))


def outcome_of(scene: Any) -> Outcome | None:
    """What became of the scene's last save, also if Blender has quit since."""
    if (record := record_of(scene)) is None:
        return None
    if outcome := unsaved[_Session].outcomes.get(record.folder):
        return outcome
    if (export := BackgroundExport.of_last_save(record)) is None:
        return None
    outcome = Outcome(export)
    if _take_answer(outcome):
        unsaved[_Session].outcomes[record.folder] = outcome
        return outcome
    return Outcome(problem="The export of the last save has not finished. Save again to repeat it")


def _take_answer(outcome: Outcome) -> bool:
    if outcome.export is None or (answer := outcome.export.result()) is None:
        return False
    if answer.error is None:
        outcome.result = answer.result
    else:
        outcome.problem = answer.error
    return True


def export_after_saving(context: Any) -> None:
    """Start an export for each scene whose box is ticked. The open file must have just been saved."""
    session = unsaved[_Session]
    for scene in bpy.data.scenes:
        if scene.library is not None or not is_ticked(scene) or (record := record_of(scene)) is None:
            continue
        _cancel(record)
        try:
            if paths := session.agreed_before_saving.pop(scene.session_uid, None):
                _agree_to(scene, paths)
            _start(context, scene, record)
        except TrueUpError as error:
            session.outcomes[record.folder] = Outcome(problem=str(error))
            _tell("nothing was exported")


def _start(context: Any, scene: Any, record: UserRecord) -> None:
    if not (paths := destinations(scene)):
        return
    if not_agreed(paths, record.agreed()):
        _tell("nothing was exported, since you have not agreed to the destination")
        return
    record.agree_to(paths)
    view_layer = context.view_layer if scene == context.scene else scene.view_layers[0]
    export = BackgroundExport.start(record, scene.name, view_layer.name)
    folders = frozenset(path.parent for path in paths)
    unsaved[_Session].outcomes[record.folder] = Outcome(export, folders=folders, edits=revision.edits())
    if not bpy.app.timers.is_registered(collect_results):
        bpy.app.timers.register(collect_results, first_interval=_SECONDS_BETWEEN_LOOKS, persistent=True)
    redraw(context)


def _cancel(record: UserRecord) -> bool:
    """End the scene's export and forget its outcome. True if it was still at work."""
    outcome = unsaved[_Session].outcomes.pop(record.folder, None)
    was_running = False
    if outcome and outcome.export and outcome.is_pending:
        was_running = not _take_answer(outcome)
        outcome.export.cancel()
    forget_exports(record)
    return was_running


def collect_results() -> float | None:
    """Take the results of the exports that have ended. It is a timer, which runs while any is at work."""
    pending = [outcome for outcome in unsaved[_Session].outcomes.values() if outcome.is_pending]
    for outcome in pending:
        if outcome.export is None or outcome.export.is_running():
            continue
        if not _take_answer(outcome):
            outcome.problem = "The background Blender stopped before it was done. Save again to repeat the export"
            for folder in outcome.folders:
                for subfolder in ("", "Textures", "Materials"):
                    remove_leftovers(folder / subfolder)
        if outcome.result is None:
            _tell("the export failed")
        elif outcome.result.kept or any(finding.severity == "error" for finding in outcome.result.findings):
            _tell("some files need your attention")
        redraw(bpy.context)
    return _SECONDS_BETWEEN_LOOKS if any(outcome.is_pending for outcome in pending) else None


def _tell(what: str) -> None:
    """Show a line in the status bar for a while, since the panel may be hidden."""
    status.show_in_status_bar(f"Export on Save: {what}. See Export in the True Up tab")
    if bpy.app.timers.is_registered(_clear_status_bar):
        bpy.app.timers.unregister(_clear_status_bar)
    bpy.app.timers.register(_clear_status_bar, first_interval=_SECONDS_IN_STATUS_BAR, persistent=True)


def _clear_status_bar() -> None:
    status.show_in_status_bar(None)


def give_way_to_export(scene: Any) -> None:
    """Call this before an export by hand, whose files must not be replaced by those of an earlier save."""
    if (record := record_of(scene)) and _cancel(record):
        problem = "The export of the last save gave way to another export. Save again to repeat it"
        unsaved[_Session].outcomes[record.folder] = Outcome(problem=problem)


def after_export_by_hand(scene: Any, result: Result) -> None:
    """With the box ticked, to export to a destination by hand is to agree to it."""
    if not is_ticked(scene):
        return
    with suppress(TrueUpError):
        paths = destinations(scene)
        _agree_to(scene, [*agreed(scene), *reached_by(result, paths)])
        if (record := record_of(scene)) and is_complete(result, paths):
            _cancel(record)


def _tick(group: Any, is_on: bool) -> None:
    scene = group.id_data
    try:
        store_text(scene, with_export_on_save(stored_text(scene), is_on))
        _agree_to(scene, destinations(scene) if is_on else [])
    except TrueUpError as error:
        status.refuse(str(error))
    if not is_on and (record := record_of(scene)):
        _cancel(record)


class TRUEUP_export(bpy.types.PropertyGroup):
    home = bpy.types.Scene, "trueup_export"
    # It cannot be animated, so no key or driver in a file can tick it and agree in the user's name.
    on_save: bpy.props.BoolProperty(
        name="Export on Save",
        description="After each save, export this scene's assets in the background. Only changed files are written",
        options=set(),
        get=lambda group: is_ticked(group.id_data),
        set=_tick,
    )


class TRUEUP_OT_allow_destination(Command):
    """Let this scene write these files whenever you save it on this computer"""

    bl_idname = "trueup.allow_destination"
    bl_label = "Allow"
    bl_options = {"INTERNAL"}

    def run(self, context: Any) -> str:
        _agree_to(context.scene, destinations(context.scene))
        return "The next save exports"


def is_the_artists_save(saved_as: str) -> bool:
    """False after Save Copy, which leaves the open file's path as it is, and for a script without a window."""
    return not bpy.app.background and bool(saved_as) and Path(saved_as) == open_file()


@on("save_post")
def _after_saving(saved_as: str, *_: object) -> None:
    if is_the_artists_save(saved_as):
        export_after_saving(bpy.context)


@on("load_post")
def _after_loading(*_: object) -> None:
    """Forget the finished exports. Their answers are read again, if they are still about the file on disk."""
    session = unsaved[_Session]
    session.agreed_before_saving.clear()
    session.outcomes = {folder: outcome for folder, outcome in session.outcomes.items() if outcome.is_pending}


@on(DISABLED)
def _stop_timers() -> None:
    """Running exports are left to finish, since Blender also disables add-ons when it quits right after a save."""
    for timer in (collect_results, _clear_status_bar):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
