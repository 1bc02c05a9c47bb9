"""Prints as JSON how ufbx evaluates each keyed property of an FBX that is not a transform.

It runs as its own process, since ufbx crashes easily. Its argument is the file. For each take it gives the three
numbers of each `element.property` on every frame.
"""

import json
import os
import sys

import ufbx

held = []


def each(sequence):
    held.append(items := [sequence, *sequence])
    return items[1:]


if __name__ == "__main__":
    scene = ufbx.load_file(sys.argv[1])
    held.append(settings := scene.settings)
    rate, takes = settings.frames_per_second, {}
    for stack in each(scene.anim_stacks):
        times = [stack.time_begin + n / rate for n in range(round((stack.time_end - stack.time_begin) * rate) + 1)]
        takes[stack.name] = found = {}
        for keyed in each(each(stack.layers)[0].anim_props):
            held += [element := keyed.element, value := keyed.anim_value]
            if not keyed.prop_name.startswith("Lcl"):
                rows = [list(ufbx.evaluate_anim_value_vec3(value, time)) for time in times]
                found[f"{element.name}.{keyed.prop_name}"] = rows
    print(json.dumps(takes), flush=True)
    os._exit(0)
