"""Physion's trials (Bear et al. 2021): reading, packing and generating them, and their ratings."""
