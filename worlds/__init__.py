"""The fly's body, senses and surroundings."""
