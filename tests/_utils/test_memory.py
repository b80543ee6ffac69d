import pytest
from scipy import sparse

import nx_multilayer_recon as nxm
from nx_multilayer_recon._utils import memory


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": 2**28}),
        ("0::/job/step", {"job/memory.max": 2**28, "job/step/memory.max": "max"}),
        ("3:cpu:/\n4:memory:/job", {"memory/job/memory.limit_in_bytes": 2**28}),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 2**28}),
    ],
)
def test_the_limit_of_a_container_or_a_job_binds(own, files, tmp_path, monkeypatch):
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "memory_limit", memory.memory_limit.__wrapped__)
    with pytest.raises(nxm.TooLargeError, match=r"about 0\.7 GiB.*may use 0\.2 GiB"):
        nxm.to_numpy_array([sparse.csr_array((10**4, 10**4))])
