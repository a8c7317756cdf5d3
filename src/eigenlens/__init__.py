"""Exact, fast principal component analysis."""
