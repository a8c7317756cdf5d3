"""Arrays on a CUDA GPU. The error is the worst relative one among the variances.

torch.pca_lowrank runs with the fewest iterations that meet the contract's bound on variances,
found beforehand. scikit-learn runs at its defaults.
"""

from functools import partial
from types import SimpleNamespace

import sklearn
import sklearn.decomposition

import eigenlens
from benchmarks import data
from benchmarks.harness import Case, Skip, optional


def gpu_case(n, p, k, dtype, peer):
    torch = optional("torch")
    if torch is None or not torch.cuda.is_available():
        raise Skip("needs PyTorch and a CUDA GPU")
    torch.manual_seed(data.SEED)
    normal = partial(torch.randn, device="cuda", dtype=getattr(torch, dtype))
    falling = torch.arange(1, 301, device="cuda") ** -0.5
    X = (normal(n, 300) * falling) @ normal(300, p) + 0.3 * normal(n, p) + 3 * normal(p)
    centred = X.double() - X.double().mean(0)
    square = centred.T @ centred if n > p else centred @ centred.T
    truth = torch.linalg.eigvalsh(square).flip(0)[:k] / (n - 1)
    tolerance = 1e-4 if dtype == "float32" else 1e-9
    del centred, square

    def error(pca):
        return float((pca.explained_variance_ / truth - 1).abs().max())

    def finished(result):
        torch.cuda.synchronize()
        return result

    def low_rank(iterations):
        singular = torch.pca_lowrank(X, 2 * k, niter=iterations)[1]
        return finished(SimpleNamespace(explained_variance_=singular[:k] ** 2 / (n - 1)))

    def scikit_learn():
        with sklearn.config_context(array_api_dispatch=True):
            return finished(sklearn.decomposition.PCA(k).fit(X))

    work = scikit_learn
    if peer == "pca_lowrank":
        enough = next((i for i in range(2, 40) if error(low_rank(i)) < tolerance), 40)
        work = partial(low_rank, enough)
    return Case(lambda: finished(eigenlens.PCA(k).fit(X)), {peer: work}, error, tolerance)


def cases():
    for n, p, k, dtype in [
        (60_000, 784, 70, "float32"),
        (60_000, 784, 70, "float64"),
        (2_000_000, 784, 70, "float32"),
        (2_000_000, 784, 70, "float64"),
        (500_000, 1536, 128, "float32"),
        (100_000, 4000, 50, "float64"),
        (2_000, 200_000, 50, "float32"),
    ]:
        for peer in ("pca_lowrank", "scikit-learn"):
            yield f"{n:,} x {p:,} {dtype}, k={k}", partial(gpu_case, n, p, k, dtype, peer)
