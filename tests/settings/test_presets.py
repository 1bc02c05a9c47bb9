import json

import pytest

from trueup.cli.arguments import parse
from trueup.errors import SettingsError
from trueup.settings import resolve
from trueup.settings.presets import preset_of


def stored(**settings):
    return json.dumps({"version": 1, "settings": settings})


@pytest.mark.parametrize("preset", ["none", "prop", "kit", "character", "humanoid"])
def test_a_preset_is_a_flag_a_key_and_a_saved_setting(preset, tmp_path):
    from_flag = resolve(parse(["export", "a.blend", "--preset", preset.title()]).options, None)
    (tmp_path / "trueup.toml").write_text(f'[export]\npreset = "{preset.upper()}"')
    assert from_flag == resolve({}, tmp_path / "a.blend") == resolve({}, None, stored(preset=preset))
    assert preset_of(from_flag) == preset


def test_a_preset_yields_to_options_beside_it_and_replaces_the_kind_below_it():
    settings = resolve({"preset": "kit", "to_origin": False}, None, stored(preset="humanoid", forward="+Y"))
    assert (settings.split, settings.to_origin, settings.forward) == ("object", False, "+Y")
    assert (settings.rig, settings.meta) == ("as-is", "auto")
    assert resolve({"split": "none"}, None, stored(preset="kit")).split == "none"


def test_auto_restores_the_default_of_a_safeguard():
    settings = resolve({"match": "Auto", "meta": "auto"}, None, stored(match=False, meta=False, keep_safe=True))
    assert (settings.match, settings.meta, settings.chosen) == (True, "auto", {"keep_safe"})
    with pytest.raises(SettingsError, match="true or false"):
        resolve({"meta": "sometimes"}, None)
