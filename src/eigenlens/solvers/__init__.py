"""One algorithm per file. Each turns a `Problem` into a function from k to a `Spectrum`."""
