"""Writes a new `.mat`, or brings one up to date so that whatever someone changed in Unity stays.

A property was changed in Unity if the file no longer holds the value that the last export had for it.
"""

from typing import NamedTuple

from ...errors import SettingsError
from .mat_text import QUEUE, SHADER, MaterialText, Values, is_same
from .pipeline import Pipeline, Rendering
from .shaders import VERSION_SCRIPTS, RenderState, for_pipeline, pipeline_of, render_state

_LISTS_KEYWORDS_FROM = (2021, 2, 0)
# Unity stores the queue of an opaque material as either of these.
_SHADERS_OWN_QUEUES = (-1, 2000)


class UpdatedMaterial(NamedTuple):
    text: str
    changed_in_unity: frozenset[str] = frozenset()
    """The properties that keep a value from Unity, which is not Blender's."""
    overruled: frozenset[str] = frozenset()
    """Those of them that have now changed in Blender too."""

    @property
    def content(self) -> bytes:
        return self.text.encode(errors="surrogateescape")


def new_material(name: str, wanted: Values, rendering: Rendering) -> UpdatedMaterial:
    state = render_state(wanted, rendering.pipeline)
    material = MaterialText.new(wanted | state.values, lists_keywords=rendering.editor >= _LISTS_KEYWORDS_FROM)
    material.set_name(name)
    _change_state(material, RenderState({}), state._replace(values={}))
    _set_version(material, rendering)
    return UpdatedMaterial(str(material))


def updated_material(
    text: str, exported_before: Values, wanted: Values, rendering: Rendering, new_name: str | None = None
) -> UpdatedMaterial:
    """Raises SettingsError if `text` is no whole material."""
    material, pipeline = MaterialText(text), rendering.pipeline
    if new_name is not None:
        material.set_name(new_name)
    in_file = material.values()
    old_pipeline = pipeline_of(exported_before.get(SHADER)) or pipeline
    # The project has another pipeline now, and nobody has converted this material to it.
    converts = old_pipeline != pipeline and in_file[SHADER] == exported_before[SHADER]
    before = _renamed(exported_before, old_pipeline, pipeline)
    in_unity = in_file
    if converts:
        in_unity = _renamed({key: in_file[key] for key in exported_before if key in in_file}, old_pipeline, pipeline)
    changed, overruled, updated = set(), set(), dict(in_file)
    for key, value in wanted.items():
        if key in in_unity:
            follows_blender = is_same(in_unity[key], before.get(key)) or is_same(in_unity[key], value)
        else:
            # A variant has no row for what it inherits, nor has a material for what its shader lacks.
            follows_blender = converts or key not in before or not is_same(before[key], value)
        if not follows_blender and key in in_unity:
            changed.add(key)
            if key != SHADER and not is_same(before.get(key, value), value):
                overruled.add(key)
        result = value if follows_blender else in_unity.get(key)
        if result is not None and not is_same(in_file.get(key), result):
            material.set(key, result)
            updated[key] = result
    old_state = render_state(in_file, old_pipeline if converts else pipeline)
    new_state = render_state(updated, pipeline)
    if converts:
        _change_state(material, old_state._replace(values={}), new_state)
        _set_version(material, rendering)
    elif SHADER in changed:
        # Another shader has its own way to blend and sort, but most ask for the same keywords to use a map.
        material.change_keywords(old_state.keywords - new_state.keywords, new_state.keywords - old_state.keywords)
    else:
        _change_state(material, old_state, new_state)
    return UpdatedMaterial(str(material), frozenset(changed), frozenset(overruled))


def has_edits(text: str, exported: Values) -> bool:
    """Whether someone has changed a property that came from Blender, or has added a texture."""
    try:
        in_file = MaterialText(text).values()
    except SettingsError:
        return True
    has_other_texture = any(
        isinstance(value, str) and value not in ("", *exported.values()) for value in in_file.values()
    )
    return has_other_texture or not all(is_same(in_file.get(key, value), value) for key, value in exported.items())


def _renamed(values: Values, old: Pipeline, new: Pipeline) -> Values:
    return {for_pipeline(key, new, named_as_in=old): value for key, value in values.items()}


def _change_state(material: MaterialText, old: RenderState, new: RenderState) -> None:
    """Write only what differs between the two, so that anything else that Unity or a person has set stays."""
    for key, value in new.values.items():
        if is_same(old.values.get(key), value):
            continue
        if (
            key == QUEUE
            and QUEUE in old.values
            and material.values().get(QUEUE) not in (old.values[QUEUE], *_SHADERS_OWN_QUEUES)
        ):
            # Someone has chosen this queue.
            continue
        material.set(key, value)
    material.change_keywords(old.keywords - new.keywords, new.keywords - old.keywords)
    material.change_disabled_passes(
        old.disabled_passes - new.disabled_passes, new.disabled_passes - old.disabled_passes
    )
    if new.render_type != old.render_type:
        material.set_render_type(new.render_type)


def _set_version(material: MaterialText, rendering: Rendering) -> None:
    material.set_version(VERSION_SCRIPTS.get(rendering.pipeline), rendering.material_version, VERSION_SCRIPTS.values())
