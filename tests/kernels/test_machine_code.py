"""A kernel is compiled once, and its stored code is used only while it is whole."""

from unittest.mock import patch

import pytest

from viewaug.kernels.cpu import batch_norm, compiler
from viewaug.kernels.cpu.machine_code import address_of


@pytest.fixture
def compile_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with patch.object(compiler, "compile_kernel", wraps=compiler.compile_kernel) as counted:
        yield counted


def test_stored_code_is_reused_unless_it_is_damaged(compile_kernel, tmp_path):
    assert address_of(batch_norm.fold_clips) and address_of(batch_norm.fold_clips)
    assert compile_kernel.call_count == 1
    (stored,) = tmp_path.rglob("*.o")
    stored.write_bytes(stored.read_bytes()[:-100])
    assert address_of(batch_norm.fold_clips) and address_of(batch_norm.fold_clips)
    assert compile_kernel.call_count == 2


def test_a_kernel_runs_where_nothing_can_be_stored(compile_kernel, tmp_path):
    (tmp_path / "viewaug").write_text("in the folder's way")
    assert address_of(batch_norm.fold_clips)
