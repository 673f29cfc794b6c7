"""From what a user asks of an assay to its exact plan."""

from flywill.errors import FlywillError
from flywill.evaluation.assay import Plan
from flywill.evaluation.settings import AssaySettings
from flywill.storage.run import Checkpoint


def plan_assay(policy: Checkpoint, settings: AssaySettings) -> tuple[Plan, int]:
    """The plan, and how many rollouts it is to have."""
    numbers = None
    if settings.skills is not None:
        from flywill.evaluation.pilot import check_skill, load_trained  # loads torch

        skills = load_trained(policy).skills
        numbers = tuple(range(skills.count)) if settings.skills == "all" else settings.skills
        check_skill(skills, max(numbers, default=0))
    count = settings.model_copy(update={"skills": numbers}).rollout_count
    if numbers and count < len(numbers):
        raise FlywillError(
            f"{count} rollouts cannot cover {len(numbers)} skills: raise --rollouts or leave it out"
        )
    plan = Plan(
        trained_decisions=policy.decisions,
        weights_sha256=policy.weights_sha256,
        physics="exact",
        decisions=settings.decisions,
        seed=settings.seed,
        skills=numbers,
    )
    return plan, count
