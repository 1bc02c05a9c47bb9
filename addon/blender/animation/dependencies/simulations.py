"""Finds the simulations that are not baked. Their result depends on the order in which frames are visited."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import bpy

from ...data.actions import drivers_and_curves
from ...data.context import SceneContext

SimulationKind = Literal["cloth", "soft body", "particles", "fluid", "dynamic paint", "simulation nodes"]


@contextmanager
def scene_without_simulations(scene_context: SceneContext, objects: Iterable[Any]) -> Iterator[SceneContext]:
    """A temporary scene of only these objects. Its frames can be visited without stepping any simulation."""
    scene = bpy.data.scenes.new("True Up")
    try:
        for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
            setattr(scene.render, name, getattr(scene_context.scene.render, name))
        for obj in objects:
            scene.collection.objects.link(obj)
        view_layer = scene.view_layers[0]
        # Blender copies its results to the objects only from a dependency graph that a context has asked for.
        with bpy.context.temp_override(scene=scene, view_layer=view_layer):
            bpy.context.evaluated_depsgraph_get()
        yield SceneContext(scene, view_layer)
    finally:
        bpy.data.scenes.remove(scene)


def run_up_to(scene_context: SceneContext, frame: float) -> None:
    """Simulate unbaked rigid bodies afresh until `frame`, so that a clip does not depend on what was shown before."""
    if not unbaked_bodies(scene_context.scene):
        return
    world = scene_context.scene.rigidbody_world
    start = min(world.point_cache.frame_start, math.floor(frame))
    # Setting this throws the cache away. The start is evaluated twice, since an object that both follows a rigid body
    # and pushes one lags by an evaluation.
    world.time_scale = world.time_scale
    for earlier in (start, start, *range(start, math.floor(frame))):
        scene_context.go_to(earlier)


def has_unbaked_simulation(scene: Any) -> bool:
    return bool(unbaked_bodies(scene)) or any(kind for obj in scene.objects for kind in unbaked_simulations(obj))


def simulated_bodies(scene: Any) -> set[Any]:
    """The objects that the scene's rigid body world moves at some time."""
    world = scene.rigidbody_world
    if world is None or not world.enabled or world.collection is None:
        return set()
    return {obj for obj in world.collection.all_objects if obj.rigid_body and _is_dynamic(obj)}


def _is_dynamic(obj: Any) -> bool:
    body = obj.rigid_body
    if body.type != "ACTIVE":
        return False
    is_switched = any(
        curve.data_path in ("rigid_body.kinematic", "rigid_body.enabled") for curve in drivers_and_curves(obj)
    )
    return is_switched or (body.enabled and not body.kinematic)


def unbaked_bodies(scene: Any) -> set[Any]:
    world = scene.rigidbody_world
    return set() if world is None or world.point_cache.is_baked else simulated_bodies(scene)


def unbaked_simulations(obj: Any) -> Iterator[SimulationKind]:
    """The kind of each unbaked simulation that changes an object's mesh or what it instances."""
    for modifier in obj.modifiers:
        if not (modifier.show_viewport or modifier.show_render):
            continue
        match modifier.type:
            case "CLOTH" if _is_unbaked(modifier.point_cache):
                yield "cloth"
            case "SOFT_BODY" if _is_unbaked(modifier.point_cache):
                yield "soft body"
            case "PARTICLE_SYSTEM" if _has_unbaked_particles(obj, modifier.particle_system):
                yield "particles"
            case "FLUID" if modifier.fluid_type == "DOMAIN" and _is_unbaked_liquid(modifier.domain_settings):
                yield "fluid"
            case "DYNAMIC_PAINT" if modifier.canvas_settings and _has_unbaked_canvas(modifier.canvas_settings):
                yield "dynamic paint"
            case "NODES" if _has_unbaked_zone(modifier):
                yield "simulation nodes"


def _is_unbaked(cache: Any) -> bool:
    return not (cache.is_baked or cache.use_external)


def _has_unbaked_particles(obj: Any, system: Any) -> bool:
    """Whether unbaked particles show in an export. Instances and an exploded mesh do, but halos and strands do not."""
    settings = system.settings
    moves = system.use_hair_dynamics if settings.type == "HAIR" else settings.physics_type not in ("NO", "KEYED")
    instanced = {"OBJECT": settings.instance_object, "COLLECTION": settings.instance_collection}
    shows = instanced.get(settings.render_type) or any(modifier.type == "EXPLODE" for modifier in obj.modifiers)
    return bool(moves and shows) and _is_unbaked(system.point_cache)


def _is_unbaked_liquid(domain: Any) -> bool:
    return bool(domain.domain_type == "LIQUID" and domain.use_mesh and not domain.has_cache_baked_any)


def _has_unbaked_canvas(canvas: Any) -> bool:
    surfaces = (surface for surface in canvas.canvas_surfaces if surface.is_active)
    return any(surface.surface_format == "VERTEX" and _is_unbaked(surface.point_cache) for surface in surfaces)


def _has_unbaked_zone(modifier: Any) -> bool:
    """Whether Geometry Nodes have an unbaked simulation zone.

    Python cannot see a packed bake, so it must be on disk.
    """
    for bake in modifier.bakes:
        node = bake.node
        if node is None or node.type != "SIMULATION_OUTPUT" or node.mute:
            continue
        if any(socket.is_linked for socket in node.outputs) and not _is_on_disk(modifier, bake):
            return True
    return False


def _is_on_disk(modifier: Any, bake: Any) -> bool:
    folder = bake.directory if bake.use_custom_path else modifier.bake_directory
    if not folder:
        return False
    path = Path(bpy.path.abspath(folder, library=modifier.id_data.library))
    return any((path if bake.use_custom_path else path / str(bake.bake_id)).glob("meta/*.json"))
