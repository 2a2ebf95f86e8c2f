"""What keeps a server's start quick and its memory level. Each needs a fresh process."""

import platform
import subprocess
import sys

import pytest

HEAPS = """
import ctypes, sys, threading
from layerbook.machine import share_one_heap
if sys.argv[1:]:
    share_one_heap()
(thread := threading.Thread(target=bytearray, args=[50_000])).start()
thread.join()
ctypes.CDLL(None).malloc_stats()
"""


def printed(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)


def test_the_first_page_needs_no_slow_library():
    modules = ", ".join(
        f"layerbook_dashboard.{x}" for x in ("cli", "server", "navigation", "welcome")
    )
    loaded = printed(f"import sys, {modules}; print(*sys.modules)").split()
    assert "streamlit" in loaded and not {"pandas", "jax", "sklearn", "scipy"} & {*loaded}


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap a thread")
def test_threads_share_one_heap():
    assert [printed(HEAPS, *x).count("Arena") for x in ([], ["shared"])] == [2, 1]
