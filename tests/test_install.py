import subprocess
import sys
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
ROOT = Path(__file__).parent.parent


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """A new environment, outside the checkout."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_on_the_base_install(origin, scripts, tmp_path):
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
        package = next(tmp_path.glob("*.whl"))
    else:
        package = f"git+{ROOT.as_uri()}"
    run(scripts / "pip", "uninstall", "--yes", "web-breaker", cwd=tmp_path)
    run(scripts / "pip", "install", package, cwd=tmp_path)

    output = run(scripts / "web-breaker", "demo", cwd=tmp_path).lower()

    assert "simulated" in output
    assert "origin" in output
    installed = run(scripts / "pip", "freeze", cwd=tmp_path).lower().splitlines()
    assert len(installed) == 4  # numpy, scipy, networkx and this package
    assert list(scripts.parent.glob("lib/*/site-packages/web_breaker/py.typed"))
