"""Runs inside a real Blender window, started by `.ci/window`.

It installs the zip, so that `import trueup` gives the installed extension, and plays each `scenario_*.py`
beside it. A scenario has a generator `play(window)`; Blender redraws at every `yield`. See `window.py`.
"""

import importlib
import os
import sys
import traceback
from pathlib import Path

import bpy
from PIL import ImageGrab

HERE = Path(__file__).parent
sys.path += [str(HERE), str(HERE.parent), str(HERE.parent.parent / "scripts")]


def install(folder):
    from build_extension import build
    from window import EXTENSION

    bpy.ops.extensions.package_install_files(filepath=str(build(folder)), repo="user_default", enable_on_install=True)
    assert EXTENSION in bpy.context.preferences.addons
    importlib.import_module(f"{EXTENSION}.api")
    for name, module in list(sys.modules.items()):
        if name.startswith(EXTENSION):
            sys.modules["trueup" + name.removeprefix(EXTENSION)] = module


def play_all(pictures, wanted):
    from window import Window

    install(pictures.parent)
    names = wanted or sorted(path.stem.removeprefix("scenario_") for path in HERE.glob("scenario_*.py"))
    for name in names:
        print(f"Scenario {name}", flush=True)
        window = Window(pictures)
        yield from window.reset()
        yield from importlib.import_module(f"scenario_{name}").play(window)


def step():
    try:
        next(steps)
    except StopIteration:
        print("All scenarios passed", flush=True)
        bpy.ops.wm.quit_blender()
        return None
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save(Path(folder, "failure.png"))
        os._exit(1)
    return 0.1


folder, *scenarios = sys.argv[sys.argv.index("--") + 1 :]
steps = play_all(Path(folder), scenarios)
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.use_save_prompt = False
bpy.app.timers.register(step, first_interval=0.5, persistent=True)
