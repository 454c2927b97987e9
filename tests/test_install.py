"""The package works once installed, away from the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_report_after_installing(source, tmp_path):
    def call(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    call(sys.executable, "-m", "venv", "env")
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call("env/bin/pip", "wheel", "--no-deps", target)
        target = next(tmp_path.glob("*.whl"))
    call("env/bin/pip", "install", target)
    assert "0.37352033" in call("env/bin/asymptotic", "report")
    assert (tmp_path / "figures/switching-curve.png").exists()
