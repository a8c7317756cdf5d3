"""Compiled inner loops, CPU dispatch and the thread pool."""
