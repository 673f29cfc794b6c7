"""From what a user asks of an assay to its exact plan."""

from typing import TYPE_CHECKING

from flywill.errors import FlywillError
from flywill.evaluation.assay import Plan
from flywill.evaluation.settings import AssaySettings
from flywill.storage.run import Checkpoint

if TYPE_CHECKING:
    from flywill.drives.skills import Skills


def plan_assay(policy: Checkpoint, settings: AssaySettings) -> tuple[Plan, int]:
    """The plan, and how many rollouts it is to have."""
    if settings.skills is not None:
        from flywill.evaluation.pilot import load_trained  # loads torch

        settings = with_skills_listed(settings, load_trained(policy).skills)
    plan = Plan(
        trained_decisions=policy.decisions,
        weights_sha256=policy.weights_sha256,
        physics="exact",
        decisions=settings.decisions,
        seed=settings.seed,
        skills=settings.skills if isinstance(settings.skills, tuple) else None,
    )
    return plan, settings.rollout_count


def with_skills_listed(settings: AssaySettings, skills: "Skills") -> AssaySettings:
    """The chosen ones are checked against those that the drive has."""
    from flywill.evaluation.pilot import check_skill

    numbers = tuple(range(skills.count)) if settings.skills == "all" else settings.skills or ()
    check_skill(skills, max(numbers, default=0))
    listed = settings.model_copy(update={"skills": numbers})
    if listed.rollout_count < len(numbers):
        raise FlywillError(
            f"{listed.rollout_count} rollouts cannot cover {len(numbers)} skills: "
            "raise --rollouts or leave it out"
        )
    return listed
