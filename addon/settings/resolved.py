"""The artist's options, together with all that is worked out from the route, the `.meta` and the old file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .drop_in import NamedTake, OldFiles, OldNode, StockStyle
from .importer import ImporterFacts
from .options import Options
from .routes import TRAITS, Route, RouteTraits


@dataclass(frozen=True)
class Settings(Options):
    """Resolved options, which the conversion, the checks and the export read. No field below is an option."""

    chosen: frozenset[str] = field(default=frozenset(), compare=False)
    """The names of the options that the artist gave. These win over the file that an export replaces."""
    importer_facts: ImporterFacts | None = None
    """What else the model's `.meta` says about Unity's importer. None if there is no `.meta`."""
    stock: StockStyle | None = None
    """Set where True Up is to write the file in the style of Blender's own FBX exporter."""
    named_takes: tuple[NamedTake, ...] = ()
    """The takes that must keep a name, because the old file or Blender's exporter calls them that."""
    old_files: OldFiles | None = None
    """The nodes and takes of the files that the export replaces and matches. None for a new file."""
    samples_per_frame: tuple[int, ...] = (1, 2, 4, 8, 16)
    """The rates to try. The export uses the first at which Unity plays the clips as Blender does."""

    @property
    def traits(self) -> RouteTraits:
        return TRAITS[self.route]

    @property
    def imitated_route(self) -> Route:
        """The route whose files this one looks like. True Up can write in the style of `fbx` and `blend` too."""
        return self.stock.route if self.stock else self.route

    @property
    def has_true_up_style(self) -> bool:
        """Whether True Up writes the file with its own axes and hierarchy, and imitates no other exporter."""
        return TRAITS[self.imitated_route].written_by_true_up

    @property
    def old_objects(self) -> Mapping[str, OldNode]:
        """The old files' nodes other than bones, by name. It is empty for a new file."""
        return self.old_files.objects if self.old_files else {}
