"""Frozen values that the other layers pass along, and the arithmetic on them."""
