"""The scikit-learn front end."""

from eigenlens.estimator.pca import PCA

__all__ = ["PCA"]
