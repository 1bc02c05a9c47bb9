"""The options, together with what the project and the file that is replaced decide."""

from dataclasses import dataclass, field

from .drop_in import NamedTake, OldFiles, StockStyle
from .importer import ImporterFacts
from .options import Options


@dataclass(frozen=True)
class Settings(Options):
    """What the steps of a job read."""

    importer_facts: ImporterFacts | None = None
    """From a `.meta` alone: it is no option."""
    stock: StockStyle | None = None
    named_takes: tuple[NamedTake, ...] = ()
    old_files: OldFiles | None = None
    """An export works these three out from its route or from the file that it replaces. They are no options."""
    samples_per_frame: tuple[int, ...] = (1, 2, 4, 8, 16)
    """The export takes the first of these at which Unity plays its clips as Blender does. It is no option."""
    chosen: frozenset[str] = field(default=frozenset(), compare=False)
    """The names of the options that the artist gave. They win over the file that is replaced."""
