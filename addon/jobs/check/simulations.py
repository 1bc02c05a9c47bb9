"""`unbaked-simulation`, for the simulations that reach what is exported."""

from collections.abc import Iterator

from ...blender.animation.dependencies.simulations import unbaked_bodies, unbaked_simulations
from ...checks.fault import Fault
from ...findings import names_text
from .context import CheckContext
from .keys import Detection

_BAKE_IN = {
    "particles": "Particles > Cache",
    "fluid": "Physics > Fluid > Cache, with Type set to All",
    "simulation nodes": "Physics > Simulation Nodes, with the modifier's Bake Target set to Disk",
}


def simulation_findings(context: CheckContext) -> Iterator[Detection]:
    """The rigid bodies are one simulation, so they get one finding."""
    if context.settings.route != "clean" or not context.unbaked_objects:
        return
    objects = context.influences.objects_upstream_of(context.rotation_sources)
    bodies = sorted(unbaked_bodies(context.scene_context.scene) & objects, key=lambda obj: obj.name)
    if bodies and context.settings.clips != "none":
        others = f", like {names_text([obj.name for obj in bodies[1:]], 5)}" if len(bodies) > 1 else ""
        predicate = (
            f"is a rigid body{others}, and the simulation is not baked, so the file may hold other motion than "
            "Blender plays"
        )
        advice = "Press Bake in Scene > Rigid Body World > Cache."
        yield Detection.plain((bodies[0], None), Fault("unbaked-simulation", "warning", None, predicate, advice))
    for obj in objects:
        for kind in dict.fromkeys(unbaked_simulations(obj)):
            baked = "baked to disk" if kind == "simulation nodes" else "baked"
            predicate = (
                f"has a simulation ({kind}) that is not {baked}, so the file may hold another result than Blender shows"
            )
            advice = f"Press Bake in {_BAKE_IN.get(kind, f'Physics > {kind.title()} > Cache')}."
            if kind != "particles":
                advice += " Even then, FBX keeps only one shape of a simulated mesh."
            yield Detection.plain((obj, None), Fault("unbaked-simulation", "warning", None, predicate, advice))
