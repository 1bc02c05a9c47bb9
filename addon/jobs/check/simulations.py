"""Finds the simulations that reach the export but are not baked."""

from collections.abc import Iterator

from ... import rules
from ...blender.animation.dependencies.simulations import unbaked_bodies, unbaked_simulations
from ...blender.data.context import source_of
from ...checks.fault import Fault
from ...findings import Finding, names_text
from .context import CheckContext, Focus

_BAKE_IN = {
    "particles": "Particles > Cache",
    "fluid": "Physics > Fluid > Cache, with Type set to All",
    "simulation nodes": "Physics > Simulation Nodes, with the modifier's Bake Target set to Disk",
}


def find(context: CheckContext, focus: Focus) -> Iterator[Finding]:
    """One finding for each simulation. All rigid bodies are one simulation."""
    if not context.settings.traits.written_by_true_up or not context.unbaked_objects:
        return
    objects = context.influences.objects_upstream_of(focus.node_refs)
    bodies = sorted(unbaked_bodies(context.scene_context.scene) & objects, key=lambda obj: obj.name)
    if bodies and context.settings.clips != "none":
        others = f", like {names_text([obj.name for obj in bodies[1:]], 5)}" if len(bodies) > 1 else ""
        predicate = (
            f"is a rigid body{others}, and the simulation is not baked, so the file may hold other motion than "
            "Blender plays"
        )
        rule = rules.UNBAKED_SIMULATION.filled(panel="Scene > Rigid Body World > Cache")
        yield Fault(rule, predicate).finding(source_of(bodies[0]))
    for obj in objects:
        for kind in dict.fromkeys(unbaked_simulations(obj)):
            baked = "baked to disk" if kind == "simulation nodes" else "baked"
            predicate = (
                f"has a simulation ({kind}) that is not {baked}, so the file may hold another result than Blender shows"
            )
            rule = rules.UNBAKED_SIMULATION.filled(panel=_BAKE_IN.get(kind, f"Physics > {kind.title()} > Cache"))
            if kind != "particles":
                rule = rule.advising(f"{rule.advice} Even then, FBX keeps only one shape of a simulated mesh.")
            yield Fault(rule, predicate).finding(source_of(obj))
