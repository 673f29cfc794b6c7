"""Physion's stimuli, as reward functions score them and as people rate them."""
