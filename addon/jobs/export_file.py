"""One file of an export, from its nodes at rest to its proof."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..convert.axes import to_y_up
from ..convert.routes import exported_model
from ..fbx.document import Document
from ..fbx.geometry import rewrite_geometry
from ..fbx.proof import Prover
from ..fbx.rewrite import rewrite_nodes
from ..fbx.skins import rewrite_skins
from ..fbx.takes import Clip, write_takes
from ..fbx.verdict import Moment
from ..scene.donors import dials_of, donors_of
from ..scene.instances import Instances
from ..scene.parts import Part
from ..scene.reader import Reader
from ..scene.recorder import Recorder
from ..scene.stage import Stage
from ..scene.stock_export import write_stock_fbx
from ..scene.takes import Take
from ..scene.witness import Witness
from ..settings import Settings
from ..unity.batch.matrices import affine


class ExportFile:
    """Make it while the scene shows the pose in which the model is to rest."""

    def __init__(
        self, stage: Stage, settings: Settings, part: Part, scratch: Path, instances: Instances, hidden: set[Any]
    ) -> None:
        self._stage, self._scratch, self._axes = stage, scratch, to_y_up(settings.forward)
        reader = Reader.of_scene(stage, settings, part.objects, instances)
        snapshot = reader.snapshot()
        self.model = exported_model(snapshot, settings)
        self._origin = np.zeros(3)
        top = self.model.parents < 0
        if settings.to_origin:
            self._origin = part.origin(snapshot.world[reader.exported_rows][top, :3, 3])
        self._shift = np.where(top[:, None], -self._axes @ self._origin * stage.unit_scale, 0.0)
        self.model = replace(self.model, positions=self.model.positions + self._shift)

        lenders = dict.fromkeys([*part.objects, *(reader.targets[row][0] for row in reader.exported_rows)])
        number_of = write_stock_fbx(stage, lenders, scratch, settings)
        self._document = Document.read(scratch)
        donors = donors_of(reader, snapshot.world, number_of, hidden)
        self._nodes = rewrite_nodes(self._document, self.model, donors)
        rewrite_geometry(self._document, self._nodes, donors, self._axes, stage.unit_scale)
        assert self.model.node_frames is not None
        to_file = affine(self._axes * stage.unit_scale) @ affine(np.eye(3), -self._origin)
        binds = to_file @ np.array([donor.bind for donor in donors]) @ affine(self.model.node_frames)
        self._poses = rewrite_skins(self._document, self._nodes, donors, self.model.parents, binds)

        dials = dials_of(reader)
        self._dials_at_rest = {dial: read() for dial, read in dials.items()}
        self.recorder = Recorder(reader, dials, settings)
        self.witness = Witness(stage, reader, [node.id for node in self._nodes], instances)
        self._clips: list[Clip] = []
        self.written_takes: set[str] = set()

    def end_take(self, take: Take) -> None:
        clip = self.recorder.clip(take, self._stage.frame_rate)
        self._clips.append(clip._replace(positions=clip.positions + self._shift[clip.rows]))

    def write(self) -> None:
        """Also reads it back, ready for `prove`."""
        stacks = write_takes(self._document, self._nodes, self.model, self._dials_at_rest, self._clips)
        self.written_takes = {stack.name for stack in stacks}
        self._document.keep_only_what_hangs_from([element.id for element in (*self._poses, *stacks)])
        self._document.write(self._scratch)
        del self._document, self._nodes, self._clips
        self.prover = Prover(self._scratch, self.witness.expected, self._axes, self._stage.unit_scale, self._origin)

    def prove(self, take: Take, frame: int, at_rest: bool) -> None:
        """Compare it with the pose that the scene shows now."""
        seen = self.witness.look()
        if at_rest:
            self.prover.compare(seen, Moment(None, frame), 0.0)
        if not at_rest or take.name in self.written_takes:
            self.prover.compare(seen, Moment(take.name, frame), take.seconds(frame, self._stage.frame_rate))
