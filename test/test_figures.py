"""The manual's figures are those of the result files. `python -m benchmarks.tables` writes them again."""

import pytest


def test_the_tables_of_figures_are_current():
    pytest.importorskip("mujoco")
    pytest.importorskip("onnxruntime")
    from benchmarks.tables import PAGES, ROOT, page

    assert [name for name in PAGES if (ROOT / name).read_text("utf-8") != page(name)] == []
