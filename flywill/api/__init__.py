"""What the commands do, as Python functions.

Imports wait until they are needed, so that mistakes are reported before Ray or torch loads.
"""

from flywill.api.comparing import analyse, flies, load_assay, load_flies, report, turns
from flywill.api.demonstration import demo
from flywill.api.playing import assay, success, watch
from flywill.api.sweeping import sweep
from flywill.api.training import list_drives, status, train
