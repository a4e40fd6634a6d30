"""Bytes in and out: text files, local and remote paths, the hub, and the terminal."""
