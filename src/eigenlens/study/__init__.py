"""Whole jobs, from a file or a frame to results. The command line only calls these."""
