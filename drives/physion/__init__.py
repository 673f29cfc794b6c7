"""The world model and the reward functions that score Physion's stimuli (Martinez et al. 2023)."""

from flywill.drives.physion.dpinet import DPINet

__all__ = ["DPINet"]
