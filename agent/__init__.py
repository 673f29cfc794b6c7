"""The policy network, and the data that actors and the learner exchange."""
