import os
import shutil
import tempfile

import jax
import pytest
from hypothesis import HealthCheck, settings

from layerbook.machine import collect_rarely
from layerbook.training import compiled
from layerbook.workspace.workspace import Workspace

UNOPTIMISED = {"comparison", "data", "design", "evaluation", "export", "model"}
UNOPTIMISED |= {"test_cli", "test_documents", "test_joining", "test_showing", "test_timeline"}
"""The folders and files whose networks run only briefly."""

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
collect_rarely()


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no process is left alone with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("interfaces", "export", "series"))


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test touches the user's own workspace."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("LAYERBOOK_HOME", folder)
        patch.delenv("LAYERBOOK_TOKEN", raising=False)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # it slows each process's start
        # All the processes of one test run share what any of them has compiled.
        own = tmp_path_factory.getbasetemp()
        shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
        patch.setenv("JAX_COMPILATION_CACHE_DIR", str(shared / "compiled"))
        patch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        patch.setenv("JAX_COMPILATION_CACHE_MAX_SIZE", str(2**30))
        yield


@pytest.fixture(scope="module", autouse=True)
def compiling_effort(request):
    """Many tests spend longer on optimising a network's code than on running it."""
    is_quick = bool({request.path.parent.name, request.path.stem} & UNOPTIMISED)
    if is_quick != jax.config.values["jax_disable_most_optimizations"]:
        jax.config.update("jax_disable_most_optimizations", is_quick)
        compiled._compiler.cache_clear()
    with pytest.MonkeyPatch.context() as patch:  # for the processes that the tests start
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", str(is_quick))
        yield


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYERBOOK_HOME", str(tmp_path / "home"))
    return Workspace()


def program(remedy, *names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        reason = f"{names[0]} is not on PATH; {remedy}"
        (pytest.fail if os.environ.get("LAYERBOOK_NO_SKIPS") else pytest.skip)(reason)
    return path


@pytest.fixture(scope="session")
def chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome", "chrome"]
    return program("install it, or set CHROMIUM to its path", *names)


@pytest.fixture(scope="session")
def gcc():
    program("install it", "make")
    return program("install it", "gcc")


@pytest.fixture(scope="session")
def octave():
    return program("install GNU Octave", "octave-cli")
