import os
import subprocess
import sys

import numpy as np
import pytest

from shapewright.engine.compiling import NOTICE
from shapewright.engine.fitting.starter import starter_model

HEADER = "from shapewright.engine.compiling import kernel\n"


@pytest.fixture
def install(tmp_path):
    """Two modules of kernels in our namespace, where one calls the other."""
    (folder := tmp_path / "install" / "shapewright" / "extra").mkdir(parents=True)
    (folder / "inner.py").write_text(f"{HEADER}@kernel\ndef factor(): return 2")
    caller = "from shapewright.extra.inner import factor\n@kernel\ndef f(x): return x * factor()"
    (folder / "outer.py").write_text(HEADER + caller)
    return folder


def run(install, home):
    script = (
        f"import shapewright; shapewright.__path__ = [*shapewright.__path__, r'{install.parent}']\n"
        "from shapewright.extra.outer import f; print(f(10))"
    )
    places = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(home), "HOME": str(home)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | places, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr.strip()


def test_only_runs_that_compile_say_so_even_in_a_read_only_install(install, tmp_path):
    # A file in the folder's place stops even the superuser.
    (install / "__pycache__").touch()
    assert run(install, tmp_path / "home") == (20, NOTICE)
    assert run(install, tmp_path / "home") == (20, "")
    (install / "inner.py").write_text(f"{HEADER}@kernel\ndef factor(): return 3")
    assert run(install, tmp_path / "home") == (30, NOTICE)


@pytest.mark.skipif(os.name == "nt", reason="the user's cache cannot be moved there")
def test_kernels_work_where_nothing_can_be_written(install, tmp_path):
    (install / "__pycache__").touch()
    (tmp_path / "home").touch()
    result, said = run(install, tmp_path / "home")
    assert result == 20
    assert "NUMBA_CACHE_DIR" in said


def test_a_first_fit_imports_no_library_that_it_does_not_use(faces_photo, tmp_path):
    """One array reduction in a kernel, such as `x.sum()`, makes loading it import SciPy."""
    starter_model().save(model := tmp_path / "model.npz")
    starter_model().fit(np.zeros((64, 64, 3), np.uint8), (8, 8, 48, 48))
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        "from shapewright.workbench.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "fit", model, faces_photo, "-o", tmp_path / "out"]
    imported = set(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    )
    assert "numba" in imported
    heavy = {"scipy.linalg", "scipy.spatial", "sklearn", "sqlalchemy", "streamlit", "distributed"}
    assert not imported & heavy


@pytest.fixture
def faces_photo(tmp_path):
    from shapewright.sample_data import write_faces

    return write_faces(tmp_path / "faces", people=1, per_person=1)[0].path
