"""Physion's stages as Ray tasks. The driver alone reads and writes a set's folder."""
