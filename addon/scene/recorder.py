"""Samples what may move in one file's nodes, frame after frame."""

import numpy as np

from ..convert.routes import exported_model
from ..convert.snapshot import Snapshot, stacked
from ..fbx.takes import Clip
from ..settings import Settings
from ..unity.batch.arrays import Floats
from .donors import Dials
from .reader import Reader
from .takes import Take

# Snapshots are six times the size of the values that come of them, so they are converted in batches.
_BATCH_ROWS = 20_000


class Recorder:
    def __init__(self, reader: Reader, dials: Dials, settings: Settings) -> None:
        rows = reader.lineages_of(reader.moving_rows())
        places = {row: place for place, row in enumerate(reader.exported_rows)}
        self._reader, self._dials, self._settings = reader.narrowed(rows), dials, settings
        self._targets = [reader.targets[row] for row in rows if row in places]
        self._places = np.array([places[row] for row in rows if row in places], dtype=np.intp)
        self._waiting: list[Snapshot] = []
        self._values: list[Floats] = []
        self._readings: list[list[float]] = []

    @property
    def has_work(self) -> bool:
        return bool(self._targets or self._dials)

    def record(self) -> None:
        self._readings.append([read() for read in self._dials.values()])
        self._waiting.append(self._reader.snapshot())
        if len(self._waiting) * len(self._reader.items) > _BATCH_ROWS:
            self._convert()

    def clip(self, take: Take, rate: float) -> Clip:
        """What was recorded since the last call."""
        self._convert()
        positions, rotations, scales = np.split(np.concatenate(self._values), [3, 7], axis=-1)
        readings = dict(zip(self._dials, np.array(self._readings).T, strict=True))
        self._values, self._readings = [], []
        played = np.array([take.is_played_by(owner) for owner, _ in self._targets], dtype=np.bool_)
        seconds = take.seconds(np.array(take.frames), rate)
        return Clip(take.name, seconds, self._places, positions, rotations, scales, readings, played, bool(take.action))

    def _convert(self) -> None:
        if self._waiting:
            model = exported_model(stacked(self._waiting), self._settings)
            self._values.append(np.concatenate([model.positions, model.rotations, model.scales], axis=-1))
            self._waiting = []
