import runpy
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_unity_forms.py"


@pytest.mark.parametrize(("cutout", "status"), [("_Mode: 1", 0), ("_Mode: 0", 1)])
def test_a_switch_counts_only_with_the_very_value(tmp_path, monkeypatch, capsys, cutout, status):
    script = runpy.run_path(SCRIPT)
    for number, text in enumerate(script["samples"]()):
        (tmp_path / f"{number}.mat").write_text(text.replace("trueup", "other").replace("_Mode: 1", cutout))
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, str(tmp_path)])
    assert script["main"]() == status
    assert capsys.readouterr().out.endswith("built-in /Material/m_SavedProperties/m_Floats/-/_Mode: 1\n") == status
