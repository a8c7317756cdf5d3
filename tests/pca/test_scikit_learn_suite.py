"""scikit-learn's own installed PCA tests, run against our class."""

import re
import subprocess
import sys

# Each is listed in docs/scikit-learn.md.
DELIBERATE = {
    "test_array_api_error_and_warnings_on_unsupported_params",
    "test_n_components_mle_error",
    "test_n_components_none",
    "test_pca_score",
    "test_pca_svd_solver_auto",
    "test_pca_validation",
    "test_sparse_pca_solver_error",
}


def test_only_the_deliberate_differences_fail(tmp_path):
    swap = "import eigenlens, sklearn.decomposition as d; d.PCA = eigenlens.PCA"
    (tmp_path / "swap.py").write_text(swap)
    run = subprocess.run(
        [
            *(sys.executable, "-m", "pytest", "-q", "-rf", "--tb=no", "-p", "swap"),
            *("--pyargs", "sklearn.decomposition.tests.test_pca"),
            # Its sparse test repeats itself for every density and scale.
            *("-k", "not test_pca_sparse[ or 0.1"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 150, run.stdout
    assert set(re.findall(r"^FAILED \S*::(\w+)", run.stdout, re.MULTILINE)) <= DELIBERATE
