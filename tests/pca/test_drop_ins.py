"""The other scikit-learn classes, the export, and more kinds of input."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.decomposition
from reference import assert_contract, cloud
from sklearn.utils.estimator_checks import check_estimator

from eigenlens import InputError
from eigenlens.core.memory import cgroup_limits
from eigenlens.estimator import PCA, IncrementalPCA, TruncatedSVD

X = cloud(90, 6, [6, 5, 4, 3, 2, 1]) * np.arange(1, 7) + 3
NAMES = list("abcdef")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [TruncatedSVD(), IncrementalPCA(), PCA(center=False)])
def test_check_estimator(estimator):
    check_estimator(estimator)


def test_truncated_svd_has_scikit_learns_attributes():
    ours = TruncatedSVD(3).fit(scipy.sparse.csr_array(X))
    theirs = sklearn.decomposition.TruncatedSVD(3, algorithm="arpack", random_state=0).fit(X)
    for name in ("components_", "explained_variance_", "explained_variance_ratio_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9)
    assert type(ours.to_sklearn()) is type(theirs)
    np.testing.assert_allclose(ours.to_sklearn().transform(X), theirs.transform(X), atol=1e-9)


def test_incremental_pca_goes_on_from_a_pickled_fit():
    pca = pickle.loads(pickle.dumps(IncrementalPCA(2).fit(X[:5]))).partial_fit(X[5:])
    assert_contract(pca, X)
    np.testing.assert_allclose(pca.var_, X.var(axis=0))


def test_whitening_can_be_switched_after_a_fit():
    pca = PCA(2).fit(X).set_params(whiten=True)
    np.testing.assert_allclose(pca.transform(X).std(axis=0, ddof=1), 1)
    np.testing.assert_allclose(pca.set_params(whiten=False).transform(X), PCA(2).fit_transform(X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("whiten", [True, False])
def test_the_scikit_learn_copy_gives_the_same_scores(center, scale, whiten):
    frame = pd.DataFrame(X, columns=NAMES).assign(twin=X[:, 0])
    pca = PCA(center=center, scale=scale, whiten=whiten).fit(frame)
    copy = pca.to_sklearn()
    assert b"eigenlens" not in pickle.dumps(copy)
    np.testing.assert_allclose(copy.transform(frame), pca.transform(frame), atol=1e-9)
    np.testing.assert_allclose(copy.inverse_transform(copy.transform(frame)), frame, atol=1e-9)


def test_batches_cannot_be_robust():
    with pytest.raises(InputError, match="robust=False"):
        PCA(robust=True).partial_fit(X)


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_matrix])
def test_anndata_is_matched_by_gene(container):
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(container(X), var=pd.DataFrame(index=NAMES))
    pca = PCA(3).fit(cells)
    assert_contract(pca, X)
    assert list(pca.feature_names_in_) == NAMES
    np.testing.assert_allclose(pca.transform(cells[:, ::-1]), PCA(3).fit_transform(X), atol=1e-9)


def test_a_record_batch_is_matched_by_name():
    batch = pytest.importorskip("pyarrow").record_batch(list(X.T.copy()), names=NAMES)
    scores = PCA(3).fit(batch).transform(batch.select(NAMES[::-1]))
    np.testing.assert_allclose(scores, PCA(3).fit_transform(X), atol=1e-9)


def test_a_limit_on_any_enclosing_control_group_counts(tmp_path):
    files = {
        "proc/self/cgroup": "4:cpu:/other\n3:memory:/old/task\n0::/slurm/job/step\n",
        "sys/fs/cgroup/slurm/job/step/memory.max": "max\n",
        "sys/fs/cgroup/slurm/job/memory.max": "2000\n",
        "sys/fs/cgroup/other/memory.max": "1\n",
        "sys/fs/cgroup/memory/old/memory.limit_in_bytes": "3000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert sorted(cgroup_limits(tmp_path)) == [2000, 3000]
    assert not list(cgroup_limits(tmp_path / "another system"))
