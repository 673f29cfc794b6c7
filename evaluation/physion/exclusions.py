"""Which raters are left out, by the rules of the paper and of its scripts."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from flywill.datasets.physion.ratings import Rating, Ratings


def excluded_raters(ratings: Ratings, scenarios: Mapping[str, str]) -> dict[str, str]:
    """The first reason for each. `scenarios` is by stimulus, in lower case."""
    by_rater = defaultdict(list)
    for rating in ratings.rows:
        by_rater[rating.rater].append(rating)
    slow, reasons = _slow_raters(by_rater, scenarios), {}
    for rater, own in by_rater.items():
        counts = Counter(rating.value for rating in own)
        rules = {
            "did not finish": rater in ratings.unfinished,
            "failed the comprehension check": rater in ratings.failed,
            "never gave a 1, or never a 5": not (counts[1] and counts[5]),
            "gave one answer on over 80% of trials": max(counts.values()) > 0.8 * len(own),
            "answered slowly": rater in slow,
        }
        if any(rules.values()):
            reasons[rater] = next(reason for reason, applies in rules.items() if applies)
    return reasons


def _slow_raters(by_rater: Mapping[str, list[Rating]], scenarios: Mapping[str, str]) -> set[str]:
    """Those whose mean log response time is over 3 deviations above their scenario's raters'."""
    paces: dict[str | None, dict[str, float]] = defaultdict(dict)
    for rater, own in by_rater.items():
        if times_ms := [rating.response_ms for rating in own if rating.response_ms > 0]:
            seen = {scenarios.get(rating.stimulus.lower()) for rating in own} - {None}
            # Those who saw several scenarios are compared with each other.
            paces[seen.pop() if len(seen) == 1 else None][rater] = np.log(times_ms).mean()
    slow = set()
    for group in paces.values():
        values = np.array(list(group.values()))
        limit = values.mean() + 3 * values.std()
        slow |= {rater for rater, pace in group.items() if pace > limit + 1e-9}
    return slow
