"""Speed and memory against their targets. Run `make benchmark` on an idle machine."""
