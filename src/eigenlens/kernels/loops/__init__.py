"""Loops written as LLVM code, a file each. Imported only when the cache lacks their machine code.

Each file's `emit(*constants, assembler, *integers)` writes one function of the integers.
"""
