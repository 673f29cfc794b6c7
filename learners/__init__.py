"""Update the policy and the drive from episodes."""
