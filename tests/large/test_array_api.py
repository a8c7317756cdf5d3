"""Runs on array-api-strict everywhere, and on PyTorch and CuPy where they are installed."""

import pickle

import numpy as np
import pytest
from reference import assert_contract, cloud

from eigenlens import PCA, InputError
from eigenlens.core.arrays import to_host


@pytest.fixture(params=["array_api_strict", "torch", "torch-cuda", "cupy"])
def put(request):
    xp = pytest.importorskip(request.param.partition("-")[0])
    if request.param == "array_api_strict":
        return lambda array: xp.asarray(array, device=xp.Device("device1"))
    if request.param == "torch-cuda":
        if not xp.cuda.is_available():
            pytest.skip("needs a CUDA GPU")
        xp.set_float32_matmul_precision("medium")  # allows TF32, which must not show
        return lambda array: xp.asarray(array, device="cuda")
    return xp.asarray


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("solver", ["auto", "arpack"])
@pytest.mark.parametrize("shape", [(9000, 1100), (600, 30), (30, 600)])
def test_the_contract_holds_and_results_come_back_in_kind(put, shape, solver, dtype):
    X = (cloud(*shape, 0.5 ** np.arange(14)) + 20).astype(dtype)
    given = put(X)
    pca = PCA(12, svd_solver=solver).fit(given)
    scores = pca.transform(given)
    restored = pca.inverse_transform(scores)
    for result in (scores, restored, pca.components_, pca.mean_, pca.explained_variance_):
        assert (type(result), result.device, result.dtype) == (
            type(given),
            given.device,
            given.dtype,
        )
    on_host = PCA.from_model(pca.model_)
    if shape[0] < 1000:
        assert_contract(on_host, X)
    else:
        np.testing.assert_allclose(on_host.explained_variance_, 0.25 ** np.arange(12), rtol=1e-4)
    np.testing.assert_allclose(to_host(scores), on_host.transform(X), atol=1e-5)
    np.testing.assert_allclose(to_host(restored), X, atol=1e-3)
    np.testing.assert_array_equal(to_host(given), X)


def test_a_steep_spectrum_with_constant_columns(put):
    X = np.c_[cloud(300, 8, np.logspace(0, -8, 8)), np.zeros(300), np.full(300, 0.1)]
    assert_contract(PCA.from_model(PCA().fit(put(X)).model_), X, rank=8)


def test_integers_weights_scaling_and_batches(put):
    X = np.random.default_rng(0).integers(0, 256, (200, 9), np.uint8)
    weights = np.arange(200) % 3
    pca = PCA(4, scale=True)
    for rows in (slice(0, 77), slice(77, 200)):
        pca.partial_fit(put(X[rows]), sample_weight=put(weights[rows]))
    assert_contract(PCA.from_model(pca.model_), np.repeat(X, weights, axis=0), scale=True)


def test_a_bad_value_is_named(put):
    X = cloud(50, 4, [3, 2, 1])
    X[17, 2] = np.nan
    with pytest.raises(InputError, match="row 17, column 2"):
        PCA().fit(put(X))


def test_a_pickle_holds_nothing_of_the_device(put):
    X = cloud(50, 4, [4, 3, 2, 1])
    for pca in (PCA(2).fit(put(X)), PCA(2).partial_fit(put(X))):
        del pca._fit.library  # its name, as text
        assert type(put(X)).__module__.encode() not in pickle.dumps(pca)
        assert_contract(pickle.loads(pickle.dumps(pca)), X)


def test_a_device_without_float64_leaves_the_work_to_the_host():
    xp = pytest.importorskip("array_api_strict", "2.6")
    X = (cloud(200, 5, [100, 10, 1, 0.1, 0.01]) + 30).astype("f4")
    assert_contract(PCA().fit(xp.asarray(X, device=xp.Device("no_float64"))), X)


def test_awkward_tensors():
    torch = pytest.importorskip("torch")
    given = torch.asarray(cloud(80, 5, [5, 4, 3, 2, 1])).to(torch.bfloat16)
    X, weights = given.double().numpy(), torch.full((80,), 2, dtype=torch.bfloat16)
    dense = given.double()
    for tensor in (given, dense.clone().requires_grad_(), dense.to_sparse(), dense.to_sparse_csr()):
        pca = PCA(5).fit(tensor, sample_weight=weights)
        assert_contract(PCA.from_model(pca.model_), np.repeat(X, 2, axis=0))
        restored = pca.inverse_transform(pca.transform(tensor))
        np.testing.assert_allclose(to_host(restored), X, atol=1e-9)
    given[3, 1] = X[3, 1] = np.nan
    filled = [PCA(2, missing="impute").fit(data).impute(data) for data in (given, X)]
    np.testing.assert_allclose(to_host(filled[0]), filled[1], atol=1e-6)
