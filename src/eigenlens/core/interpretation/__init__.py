"""The statistics used to read a PCA, on plain arrays. docs/report.md gives their conventions."""
