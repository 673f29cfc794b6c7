"""How many cores this process may really use."""

import joblib


def usable_cores() -> int:
    """The least of the machine's cores, the affinity mask and a container's quota."""
    return joblib.cpu_count()
