"""Everything that involves Ray: start-up, the fleet, training and task fan-out."""
