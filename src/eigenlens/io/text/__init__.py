"""Cells that people typed: their encoding, separators, headers and numbers."""
