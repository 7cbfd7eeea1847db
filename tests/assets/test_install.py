"""Installed outside the checkout, it runs a study."""

import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_study(lab, tmp_path, monkeypatch, source):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if source == "wheel":
        run(sys.executable, "-m", "build", "-n", "-o", tmp_path / "dist", CHECKOUT)
        (package,) = tmp_path.glob("dist/*.whl")
    elif (CHECKOUT / ".git").exists():
        package = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    venv.create(tmp_path / "env")
    # The dependencies are borrowed. Their folder's .pth files are not run, so the checkout is not.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python, options = (
        tmp_path / "env/bin/python",
        ["--no-deps", "--no-build-isolation", "--no-index"],
    )
    run(python, "-m", "pip", "install", "--ignore-installed", *options, package)
    where = run(python, "-c", "import fnirs_core; print(fnirs_core.__file__)", cwd=tmp_path)
    assert where.startswith(str(packages))
    assert (packages / "fnirs_pain.pth").is_file()
    lab.add(5)
    assert "report.html" in run(tmp_path / "env/bin/fnirs", "run", lab.folder, cwd=tmp_path)
    assert "sub-05" in set(lab.predictions()["subject"])
