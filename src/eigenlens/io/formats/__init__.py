"""One input format per module. Each opens its input as a `Sheet`."""
