"""All ratings here are synthetic, apart from Physion's own prediction task."""

import csv

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LassoCV
from sklearn.model_selection import LeaveOneOut

from flywill.datasets.physion.ratings import Rating, Ratings
from flywill.evaluation.physion import statistics
from flywill.evaluation.physion.comparison import compare
from flywill.evaluation.physion.exclusions import excluded_raters
from flywill.evaluation.physion.lasso import PENALTIES, fit_lasso
from flywill.evaluation.physion.predictors import ADVERSARIAL, PAPER_R, Predictors
from flywill.evaluation.physion.settings import CompareSettings


def table(real_data, name):
    with (real_data / "physion" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def test_reliability_and_correlations_are_the_reference_values(real_data):
    answered = [row for row in table(real_data, "stimuli") if row["prediction_n"]]
    for expected in table(real_data, "reference_values"):
        rows = [row for row in answered if row["scenario"] == expected["scenario"]]
        answers = [np.arange(int(r["prediction_n"])) < int(r["prediction_correct"]) for r in rows]
        found = statistics.split_half_reliabilities(answers, np.random.default_rng(0), 2000)
        assert found.mean() == pytest.approx(float(expected["split_half"]), abs=4e-4)
        names = [name[2:] for name in expected if name.startswith("r_")]
        columns = np.array(
            [[row[n] for n in (*names, "prediction_accuracy")] for row in rows], float
        )
        r = [float(expected[f"r_{name}"] or "nan") for name in names]
        assert statistics.pearson(columns[:, :-1], columns[:, -1]) == pytest.approx(
            r, abs=1e-6, nan_ok=True
        )


def test_the_lasso_is_the_reference_one(real_data):
    names = (
        "num_frames num_objects num_model_names num_distractors num_occluders prediction_accuracy"
    )
    rows = [row for row in table(real_data, "stimuli") if row["prediction_n"]]
    values = np.array([[row[name] for name in names.split()] for row in rows], float)
    held = np.arange(844) % 5 == 0
    lasso = fit_lasso(values[~held, :-1], values[~held, -1])
    assert lasso.penalty == pytest.approx(10**-2.5)
    assert lasso.weights == pytest.approx([0.006587, -0.0534, -0.005653, 0, 0.040221], abs=2e-6)
    assert lasso.intercept == pytest.approx(0.732, abs=1e-6)
    r = statistics.pearson(lasso.predict(values[held, :-1])[:, None], values[held, -1])
    assert r == pytest.approx([0.244823], abs=2e-6)


def test_the_papers_figures_are_those_measured_from_it(real_data):
    assert sorted(PAPER_R.values()) == sorted(
        float(row["pearson_r"]) for row in table(real_data, "paper_single_irf")
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_lasso_agrees_with_coordinate_descent_on_dependent_columns(seed):
    rng = np.random.default_rng(seed)
    base = rng.normal(size=(30, 6)) + 2 * rng.normal(size=(30, 1))
    features = np.c_[base, base[:, 0], base[:, 1] + base[:, 2]]
    target = base[:, :3] @ rng.normal(size=3) + rng.normal(size=30) * 10.0 ** -(seed % 3)
    standard = stats.zscore(features)
    peer = LassoCV(alphas=PENALTIES, cv=LeaveOneOut(), tol=1e-12, max_iter=10**6).fit(
        standard, target
    )
    lasso = fit_lasso(with_constant := np.c_[features, np.full(30, 0.1)], target)
    assert lasso.penalty == pytest.approx(peer.alpha_)
    assert lasso.predict(with_constant) == pytest.approx(peer.predict(standard), abs=1e-5)


def test_a_partial_correlation_is_that_of_the_residuals():
    given, x, y = np.random.default_rng(0).normal(size=(3, 50)).cumsum(0)
    residuals = [v - np.polyval(np.polyfit(given, v, 1), given) for v in (x, y)]
    found = statistics.partial_pearson(np.c_[x, given], y, given)
    assert found == pytest.approx([stats.pearsonr(*residuals)[0], np.nan], nan_ok=True)


def test_each_rule_excludes_its_rater():
    spread = [1, 2, 3, 4, 5] * 3
    values = {f"good{n}": spread for n in range(20)} | dict.fromkeys(
        ["quit", "failed", "slow"], spread
    )
    values |= {"mild": [2, 3, 4, 5], "stuck": [1, *[3] * 9, 5], "just_varied": [1, *[3] * 8, 5]}
    rows = [
        Rating(f"S{n}", rater, value, 60_000 if rater == "slow" else 900 + n)
        for rater, own in values.items()
        for n, value in enumerate(own)
    ]
    ratings = Ratings(rows, {"quit"}, {"failed"}, 0, 0)
    assert excluded_raters(ratings, {f"s{n}": "drop" for n in range(15)}) == {
        "quit": "did not finish",
        "failed": "failed the comprehension check",
        "mild": "never gave a 1, or never a 5",
        "stuck": "gave one answer on over 80% of trials",
        "slow": "answered slowly",
    }


def test_a_comparison_finds_what_was_planted_and_no_more():
    rng, count = np.random.default_rng(0), 600
    deltas = [f"progress_at100_k1_delta{delta}" for delta in (1, 10, 20)]
    totals = {name: rng.normal(size=count) for name in (*PAPER_R, *deltas, "frames")}
    parts = ADVERSARIAL, "collisions_total", "progress_at100_k1_delta10", "frames"
    interest = sum(totals[name] for name in parts) / 2
    totals["rnd_at100"] = totals["frames"] + 0.5 * totals["rnd_at100"]
    names = np.array([f"s{n}" for n in range(count)])
    predictors = Predictors(names, np.repeat(["drop", "link"], count // 2), totals)
    rows = [
        Rating(name.upper(), f"r{rater}", 3 + 0.3 * (value + rng.normal()), np.nan)
        for name, value in zip([*names, "typo"], [*interest, 0], strict=True)
        for rater in range(10)
    ]
    found = compare(
        predictors, Ratings(rows, set(), set(), 0, 0), CompareSettings(exclusions=False)
    )

    assert found.counts["unmatched"] == ["TYPO"]
    assert [row["reliability"] for row in found.reliability] == pytest.approx(
        [1 / 1.1] * 2, abs=0.02
    )
    overall = {row["predictor"]: row for row in found.correlations if row["scenario"] == "overall"}
    one_part = 0.5 / 1.1**0.5
    assert overall[ADVERSARIAL]["r"] == pytest.approx(one_part, abs=0.1)
    assert overall["adversarial + collisions_total"]["r"] == pytest.approx(
        one_part * 2**0.5, abs=0.1
    )
    assert overall["velocity_max"]["r"] == pytest.approx(0, abs=0.12)
    assert overall["rnd_at100"]["r"] > 0.3
    assert overall["rnd_at100"]["partial_r"] == pytest.approx(0, abs=0.12)
    assert overall["progress at 100%, best δ"]["chosen"] == "progress_at100_k1_delta10 (10)"


def test_every_split_holds_out_a_fifth_of_each_scenario():
    scenarios = np.tile(["drop", "link", "link"], 50)
    held = statistics.held_out_splits(scenarios, np.random.default_rng(0))
    assert len(np.unique(held, axis=0)) == 10
    assert (held[:, scenarios == "drop"].sum(1) == 10).all()
    assert (held.sum(1) == 30).all()


def test_reliability_of_ratings_that_disagree_stays_above_minus_one():
    ratings = [np.array(own) for own in ([1, 5], [2, 5], [1, 4], [2, 4])]
    found = statistics.split_half_reliabilities(ratings, np.random.default_rng(0), 200)
    assert -1 <= found.min() < -0.9


def test_a_composite_that_keeps_no_weight_scores_zero_in_that_split():
    rng, count = np.random.default_rng(0), 60
    totals = {name: rng.normal(size=count) for name in (*PAPER_R, "frames")}
    names = np.array([f"s{n}" for n in range(count)])
    # They vary less than the smallest penalty, so that no fit keeps a weight.
    rows = [Rating(name, "ann", 3 + 1e-5 * rng.normal(), np.nan) for name in names]
    found = compare(
        Predictors(names, np.repeat("drop", count), totals),
        Ratings(rows, set(), set(), 0, 0),
        CompareSettings(exclusions=False),
    )
    composites = [row for row in found.correlations if row["kind"] == "composite"]
    assert {(row["r"], row["partial_r"], row["splits"]) for row in composites} == {(0, 0, 10)}
