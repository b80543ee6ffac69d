import shutil
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError

import nx_multilayer_recon as nxm
from nx_multilayer_recon._kernels.vectors import add_product, clear, dot

from ..test_package import run

RIGHT = np.arange(8.0)
SMALL_KERNEL = """
from .jit import kernel
from .vectors import dot

@kernel
def length(x):
    return dot(x, x)
"""
CALL = """
import sys, numpy as np
sys.path.insert(0, {folder!r})
from kernels.small import length
print(length(np.ones(8)), sum(length.__wrapped__.stats.cache_hits.values()))
"""


@pytest.mark.parametrize(
    "wrong", [np.ones(8, np.float32), np.ones(16)[::2], np.ones((1, 8)), np.ones(8, int), 1.0]
)
def test_intrinsics_refuse_a_wrong_vector(wrong):
    product = numba.njit(lambda x, y: dot(x, y))
    assert product(RIGHT, RIGHT) == 140
    with pytest.raises(TypingError, match="contiguous 1-D array of float64"):
        product(RIGHT, wrong)


def test_intrinsics_refuse_a_transposed_matrix_and_a_read_only_output():
    with pytest.raises(TypingError, match="contiguous 2-D"):
        numba.njit(lambda x, W: add_product(x, x, W))(np.ones(8), np.ones((8, 8)).T)
    with pytest.raises(TypingError, match="writable"):
        numba.njit(lambda x: clear(x))(np.frombuffer(bytes(64)))


@pytest.fixture
def kernels(tmp_path):
    source = Path(nxm.__file__).with_name("_kernels")
    shutil.copytree(source, tmp_path / "kernels", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "kernels" / "small.py").write_text(SMALL_KERNEL)
    return tmp_path / "kernels"


def test_the_cache_notices_a_change_in_any_file(kernels):
    call, vectors = CALL.format(folder=str(kernels.parent)), kernels / "emitter.py"
    assert [run(call).split() for _ in range(2)] == [["8.0", "0"], ["8.0", "1"]]
    vectors.write_text(vectors.read_text().replace("constant(-0.0)", "constant(1.0)"))
    assert run(call).split() == ["12.0", "0"]


def test_a_full_disk_does_not_stop_a_kernel(kernels):
    full = """
import numba.core.caching
def refuse(self, path):
    raise OSError(28, "No space left on device")
numba.core.caching.IndexDataCacheFile._open_for_write = refuse
"""
    assert run(full + CALL.format(folder=str(kernels.parent))).split() == ["8.0", "0"]


@pytest.mark.parametrize(("suffix", "n_kept"), [("nbi", 0), ("nbi", 50), ("nbc", 900)])
def test_a_damaged_cache_is_rebuilt(kernels, suffix, n_kept):
    call = CALL.format(folder=str(kernels.parent))
    run(call)
    (file,) = kernels.glob(f"__pycache__/*.{suffix}")
    file.write_bytes(file.read_bytes()[:n_kept])
    assert [run(call).split() for _ in range(2)] == [["8.0", "0"], ["8.0", "1"]]
