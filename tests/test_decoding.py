"""All cohorts here are synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kstest
from sklearn.linear_model import Ridge
from support.cohorts import cohort, individual

from flywill.evaluation import held_out_decoding as held_out
from flywill.evaluation import nulls
from flywill.evaluation.analysis import CHOSEN_INSIDE, GAIN, IDENTITY, analyse
from flywill.evaluation.comparison import foresight
from flywill.evaluation.events import WINDOWS, Events, Signal, stationary_subset
from flywill.evaluation.published_decoding import published_score
from flywill.evaluation.settings import AnalysisSettings
from flywill.evaluation.turns import find_turns

ACTOR = "actor_lstm_hidden"
SOUND = [(protocol, kind) for protocol in nulls.PROTOCOLS for kind in ("peaks", "merged")]


def analysed(recordings):
    return analyse(recordings, AnalysisSettings(nulls=39))


def events_of(recordings, merged=False):
    return Events.of(recordings, [find_turns(recording) for recording in recordings], merged)


def test_bias_alone_beats_chance_under_the_published_protocol_and_not_under_the_sound_ones():
    analysis = analysed(cohort(minutes=30))
    # Guessing each one's usual side, with 0.1 to 0.9 of turns to the right, scores 6.5 / 9.
    for features in (IDENTITY, ACTOR):
        assert analysis.score("published", features)["accuracy"] == pytest.approx(0.722, abs=0.04)
    for protocol, kind in SOUND:
        row = analysis.score(protocol, ACTOR, events=kind)
        assert row["accuracy"] == pytest.approx(0.5, abs=0.06)
        assert row["p"] > 0.05
    assert foresight(analysis)["verdict"] == (
        f"no foresight found in {ACTOR}: habit can explain the published score"
    )


@pytest.mark.parametrize(("planted", "other"), [("before", "during"), ("during", "before")])
def test_a_planted_signal_passes_both_in_its_own_window_only(planted, other):
    recordings = [individual(i, 0.5, 20, 24, WINDOWS[planted]) for i in range(6)]
    analysis = analysed(recordings)
    assert analysis.score("published", ACTOR, planted)["accuracy"] > 0.7
    assert analysis.score("published", ACTOR, other)["accuracy"] < 0.6
    for protocol, kind in SOUND:
        found, elsewhere = (analysis.score(protocol, ACTOR, w, kind) for w in (planted, other))
        assert (found["low"] > 0.6, found["p"]) == (True, 1 / 40)
        assert elsewhere["accuracy"] < 0.6
    assert foresight(analysis)["verdict"].startswith("foresight") == (planted == "before")
    if planted == "before":
        assert analysis.cohort["best_layer"] == ACTOR
        assert analysis.score("leave one out", CHOSEN_INSIDE)["note"] == f"{ACTOR} 6 times"
        course = (row for row in analysis.time_course if row["features"] == ACTOR)
        telling = {row["seconds_from_onset"] for row in course if row["accuracy"] > 0.7}
        assert {*range(-14, -8)} <= telling <= {*range(-14, -6)}


def test_foresight_in_another_layer_is_not_put_down_to_habit():
    def moved(recording):
        swap = {ACTOR: "critic_lstm_hidden", "critic_lstm_hidden": ACTOR}
        return replace(recording, activity=lambda name: recording.activity(swap.get(name, name)))

    result = foresight(analysed([moved(individual(i, 0.5, 15, 24, (-15, -8))) for i in range(5)]))
    assert result["verdict"].endswith("habit alone scores less than critic_lstm_hidden does")
    assert result["any_layer"]["low"] > 0.9


def test_one_short_recording_leaves_the_others_their_p_value():
    recordings = [
        individual(i, 0.5, minutes, 24, (-15, -8)) for i, minutes in enumerate((15, 15, 15))
    ]
    row = analysed([individual(9, 0.5, 2.5, 4), *recordings]).score("leave one out", ACTOR)
    assert (len(row["parts"]), row["p"]) == (3, 1 / 40)


def test_constant_activity_gives_a_reason_and_no_number():
    frozen = [
        replace(r, activity=lambda _: np.full(9000, 0.3)) for r in cohort(4, minutes=15, gap_s=9)
    ]
    analysis = analysed(frozen)
    assert analysis.cohort["best_layer"] is None
    assert {row["accuracy"] for row in analysis.decoding if row["features"] == ACTOR} == {None}
    assert foresight(analysis)["verdict"] == "undefined: these features never vary"


def test_activity_that_only_mirrors_earlier_walking_is_persistence():
    def circling(recording):
        """It drifts towards each turn's side long before, and its activity follows that."""
        drift = np.zeros(len(recording.times_s))
        for sign, peaks in zip((1, -1), find_turns(recording).peaks, strict=True):
            for peak in peaks:
                drift[peak - 750 : peak - 400] = 50 * sign

        def activity(name):
            return recording.activity(name) + (drift[::5, None] / 20 if name == ACTOR else 0)

        return replace(recording, yaw_deg_s=recording.yaw_deg_s + drift, activity=activity)

    analysis = analysed([circling(individual(i, 0.5, 15)) for i in range(4)])
    assert analysis.score("leave one out", GAIN)["accuracy"] == pytest.approx(0, abs=0.01)
    assert foresight(analysis)["verdict"].startswith("persistence")


def test_null_p_values_are_uniform_without_a_signal():
    tests = [(protocol, "peaks", "before") for protocol in nulls.PROTOCOLS]
    p_values = []
    for seed in range(60):
        recordings = cohort(4, 4 * seed, minutes=8, gap_s=4)
        events = events_of(recordings)
        signals = [Signal(*recording.timed_activity(ACTOR)) for recording in recordings]
        features = nulls.centred_features(signals, events, WINDOWS["before"])
        observed = [
            held_out.accuracies(guess(features, events), events).mean()
            for guess, _ in nulls.PROTOCOLS.values()
        ]
        shifted = nulls.null_accuracies(signals, {"peaks": events}, tests, range(19))
        p_values.append(list(map(nulls.p_value, observed, shifted.T)))
    for column in np.transpose(p_values):
        assert (column <= 0.05).sum() <= 7  # 3 are expected, and more than 7 once in 100 times
        assert kstest(column - 0.025, "uniform").pvalue > 0.01


def test_leaving_out_by_subtraction_equals_scikit_learns_ridge():
    events, rng = events_of(cohort(4)), np.random.default_rng(0)
    features = rng.normal(size=(len(events.time_s), 6)) * np.arange(1, 7) + events.is_right[:, None]
    share = np.array([events.is_right[events.individual == i].mean() for i in events.individual])
    weights = np.where(events.is_right, 1 - share, share)
    guesses = held_out.leave_one_out(features, events)
    for group in range(4):
        seen = events.group != group
        scaled = features / np.sqrt(
            np.cov(features[seen].T, aweights=weights[seen], ddof=0).diagonal()
        )
        ridge = Ridge(held_out.RIDGE * weights[seen].sum())
        ridge.fit(scaled[seen], 2 * events.is_right[seen] - 1, weights[seen])
        np.testing.assert_array_equal(guesses[~seen], ridge.predict(scaled[~seen]) > 0)


def test_rollouts_of_one_skill_are_held_out_together():
    twins = [replace(recording, skill=7) for recording in cohort(3, minutes=30)]
    assert "fewer than 2" in held_out.why_unscorable(events_of(twins), 2)
    unskilled = [replace(recording, skill=None) for recording in twins]
    assert held_out.why_unscorable(events_of(unskilled), 2) is None


def test_a_block_is_guessed_without_turns_within_thirty_seconds_of_it(monkeypatch):
    events, trained_on = events_of([individual(0, 0.5, minutes=10, gap_s=3)]), []
    sums = held_out._sums
    monkeypatch.setattr(held_out, "_sums", lambda *a: trained_on.append(a[1].time_s) or sums(*a))
    held_out.blocked(np.zeros((len(events.time_s), 1)), events)
    outside = (events.time_s < 240 - 30) | (events.time_s > 360 + 30)
    np.testing.assert_array_equal(trained_on[2], events.time_s[outside])


@pytest.mark.parametrize("shift", [0, 17, 95])
def test_window_means_equal_those_of_the_rotated_rows(shift):
    times_s, values = 0.266 + 0.532 * np.arange(100), np.random.default_rng(0).normal(size=(100, 3))
    turns_s, rotated = np.array([15, 30.3, 52]), np.roll(values, -shift, axis=0)
    for low, high in WINDOWS.values():
        plain = [rotated[(times_s >= t + low) & (times_s <= t + high)].mean(0) for t in turns_s]
        found = Signal(times_s, values).around(turns_s, (low, high), shift)
        np.testing.assert_allclose(found, plain, atol=1e-6)


def test_the_stationary_subset_is_the_27_calmest_turns_each_way():
    calm, restless = (individual(seed, 0.5, minutes=30) for seed in (0, 1))
    restless = replace(restless, yaw_deg_s=restless.yaw_deg_s + 20)
    events = events_of([restless, calm])
    assert events.take(stationary_subset([restless, calm], events)).counts().tolist() == [
        [0, 0],
        [27, 27],
    ]


def test_nested_folds_report_the_settings_that_they_chose():
    events = events_of([individual(0, 0.5, minutes=30)])
    features = np.random.default_rng(0).normal(size=(len(events.time_s), 5))
    features[:, 0] += 6 * events.is_right
    score = published_score(features, events, tune=True)
    assert (score.accuracy > 0.95, score.note.count("C ")) == (True, 5)
    assert score.standard_error == pytest.approx(np.std(score.parts, ddof=1) / np.sqrt(5))


@pytest.mark.parametrize("settings", [{"right_share": 0}, {"right_share": 0.5, "minutes": 1}])
def test_too_few_turns_give_a_reason_and_no_number(settings):
    analysis = analysed([individual(seed, **settings) for seed in range(3)])
    assert all(row["accuracy"] is None and row["why_undefined"] for row in analysis.decoding)
    assert foresight(analysis)["verdict"].startswith("undefined: ")


def test_individuals_that_each_turn_one_way_are_put_down_to_habit():
    verdict = foresight(analysed([individual(seed, seed % 2) for seed in range(6)]))["verdict"]
    assert verdict.startswith("undefined: fewer than 2 individuals")
    assert verdict.endswith("habit can explain the published score")


def test_two_individuals_are_too_few_to_tell_foresight_from_persistence():
    recordings = [individual(seed, 0.5, 20, 24, WINDOWS["before"]) for seed in range(2)]
    assert foresight(analysed(recordings))["verdict"].startswith("untested: beyond habit")


@pytest.mark.parametrize("two_way", [(0, 1, 2), (0, 4, 8)])
def test_the_layer_chosen_inside_does_not_depend_on_the_individuals_order(two_way):
    events = events_of([individual(i, 0.5 if i in two_way else 1) for i in range(9)])
    noise = np.random.default_rng(0).normal(size=(len(events.time_s), 1))
    layers = {"noise": noise, "telling": noise + 20 * events.is_right[:, None]}
    assert set(held_out.with_layer_chosen_inside(layers, events)[1]) == {"telling"}


def test_a_score_that_the_penalty_forces_to_chance_says_so():
    events = events_of([individual(0, 0.5)])
    few = events.take(np.r_[:5, -5:0])
    score = published_score(few.is_right[:, None] * 1.0, few)
    assert (score.accuracy, score.note) == (0.5, "the penalty left 5 folds no feature")
