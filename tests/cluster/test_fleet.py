"""The fleet's own rules, with stand-in actors."""

import os
import time
from itertools import count

import numpy as np
import pytest
import ray

from flywill import FlywillError
from flywill.actors.units import Unit
from flywill.agent.episodes import Episodes
from flywill.cluster import capacity
from flywill.cluster.fleet import Fleet
from flywill.cluster.session import ray_session

UNITS = [Unit(1, range(index, index + 1)) for index in range(8)]


@pytest.fixture(scope="module", autouse=True)
def session():
    with ray_session("local"):
        yield


def fleet_of(behave, wanted=lambda: 2):
    """An actor calls `behave(its number, unit)`, and its unit's rewards are those two."""

    @ray.remote(num_cpus=0)
    class StandIn:
        def __init__(self, number):
            self.number = number
            behave(number, None)

        def ping(self):
            pass

        def apply(self, func, **kwargs):
            return func(self, **kwargs)

        def play(self, snapshot, unit):
            behave(self.number, unit.episodes.start)
            return Episodes(*[np.array([[self.number, unit.episodes.start]])] * 11), 0.0

    numbers = count()
    return Fleet(lambda: StandIn.remote(next(numbers)), wanted)


def test_an_actor_that_comes_in_the_middle_of_a_rollout_gets_work(tmp_path):
    done, helped = [], tmp_path / "helped"

    def wait_for_help(number, unit):
        if number and unit:
            helped.touch()
        deadline_s = time.monotonic() + 60
        while unit == 1 and not helped.exists() and time.monotonic() < deadline_s:
            time.sleep(0.05)

    fleet = fleet_of(wait_for_help, lambda: 1 + bool(done))
    actors, units = fleet.play({}, UNITS, done.append).episodes.rewards.T
    assert (units.tolist(), actors[0], set(actors)) == (list(range(8)), 0, {0, 1})


@pytest.mark.parametrize(
    ("unlucky", "fault", "message"),
    [
        (5, lambda: 1 / 0, r"a unit of episodes failed \(ZeroDivisionError"),
        (5, lambda: os._exit(1), r"a unit of episodes failed \(ActorDiedError"),
        (None, lambda: {}["model"], r"starting a rollout actor failed \(KeyError: 'model'"),
    ],
)
def test_what_always_fails_stops_the_run_with_its_cause(unlucky, fault, message):
    fleet = fleet_of(lambda number, unit: unit == unlucky and fault())
    with pytest.raises(FlywillError, match=message):
        fleet.play({}, UNITS, lambda _: None)
    fleet.close()


def test_a_private_cluster_refuses_at_once_what_it_lacks():
    if "GPU" in ray.cluster_resources():
        pytest.skip("this machine has a GPU")
    with pytest.raises(FlywillError, match="Ray has no GPU"):
        capacity.require("GPU")
