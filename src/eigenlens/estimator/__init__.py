"""The scikit-learn front end."""

from eigenlens.estimator.pca import PCA
from eigenlens.estimator.variants import IncrementalPCA, TruncatedSVD

__all__ = ["PCA", "IncrementalPCA", "TruncatedSVD"]
