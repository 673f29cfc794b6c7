"""Readers of data recorded outside flywill."""
