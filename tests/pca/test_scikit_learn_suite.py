"""scikit-learn's own installed tests, run against our classes."""

import re
import subprocess
import sys

import pytest

# Each is listed in docs/scikit-learn.md.
DELIBERATE = {
    "PCA": {
        "test_array_api_error_and_warnings_on_unsupported_params",
        "test_n_components_mle_error",
        "test_n_components_none",
        "test_pca_score",
        "test_pca_svd_solver_auto",
        "test_pca_validation",
        "test_sparse_pca_solver_error",
    },
    "TruncatedSVD": {"test_too_many_components"},
    "IncrementalPCA": {
        "test_incremental_pca_partial_fit_float_division",
        "test_incremental_pca_set_params",
        "test_incremental_pca_sparse",
        "test_incremental_pca_validation",
    },
}


@pytest.mark.parametrize(
    ("name", "module", "least"),
    [
        ("PCA", "test_pca", 150),
        ("TruncatedSVD", "test_truncated_svd", 30),
        ("IncrementalPCA", "test_incremental_pca", 15),
    ],
)
def test_only_the_deliberate_differences_fail(tmp_path, name, module, least):
    swap = f"import eigenlens.estimator as e, sklearn.decomposition as d; d.{name} = e.{name}"
    (tmp_path / "swap.py").write_text(swap)
    run = subprocess.run(
        [
            *(sys.executable, "-m", "pytest", "-q", "-rf", "--tb=no", "-p", "swap"),
            *("--pyargs", f"sklearn.decomposition.tests.{module}"),
            # Its sparse test repeats itself for every density and scale.
            *("-k", "not test_pca_sparse[ or 0.1"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > least, run.stdout
    assert set(re.findall(r"^FAILED \S*::(\w+)", run.stdout, re.MULTILINE)) <= DELIBERATE[name]
