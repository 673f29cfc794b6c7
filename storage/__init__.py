"""Run folders, checkpoints and tables. Nothing here is a pickle."""
