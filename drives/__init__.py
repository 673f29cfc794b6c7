"""Intrinsic drives: each turns a fly's experience into a reward."""
