import json

import numpy as np
import pytest

import flywill
from flywill.cli import main
from flywill.datasets.motion import BallMotion
from flywill.evaluation.fly_files import read_fly
from flywill.evaluation.recording import smooth
from flywill.evaluation.settings import BallSettings

# From an independent analysis of the two NeuroMechFly recordings.
REAL = {
    1: {
        "means": (0.1957, -7.5831, 19.590),
        "yaw": (-34.80, 152.91),
        "turns": (0, 2, 8),
        "merged": (0, 1, 5),
    },
    2: {
        "means": (-0.7737, -12.7882, 58.246),
        "yaw": (-25.06, 252.16),
        "turns": (1, 5, 46),
        "merged": (1, 3, 6),
    },
}


def real_file(real_data, fly):
    return real_data / "flies" / f"neuromechfly_fly{fly}.dat"


def velocities(path, **ball):
    return read_fly(path, BallSettings(radius_mm=5, **ball)).velocities


@pytest.mark.parametrize("fly", REAL)
def test_real_recordings_give_the_known_values(fly, real_data):
    path, known = real_file(real_data, fly), REAL[fly]
    traces = velocities(path)
    assert traces.shape == (3, 499)
    assert traces.mean(1) == pytest.approx(known["means"], abs=6e-4)
    assert np.percentile(smooth(traces[2]), [0, 100]) == pytest.approx(known["yaw"], abs=0.006)
    counts = [flywill.turns(path, radius_mm=5, threshold=t, trim_s=0) for t in (200, 100, 50)]
    assert tuple(count["left"] for count in counts) == known["turns"]
    assert tuple(count["left_merged"] for count in counts) == known["merged"]
    assert all(count["right"] == 0 and count["bias"] is None for count in counts)


def test_a_turned_rig_is_noticed_and_can_be_put_right(real_data, capsys):
    arguments = ["turns", str(real_file(real_data, 2)), "--radius-mm", "5", "--json"]
    assert main(arguments) == 0
    assert "--forward-axis=-x" in capsys.readouterr().err
    assert main([*arguments, "--forward-axis=-x"]) == 0
    output, warnings = capsys.readouterr()
    result = json.loads(output)
    assert (result["mean_forward_mm_s"], warnings) == (pytest.approx(12.79, abs=0.005), "")
    assert result["mean_lateral_mm_s"] == pytest.approx(-0.7737, abs=1e-4)


def test_a_mirrored_recording_swaps_left_and_right(real_data, tmp_path):
    table = np.loadtxt(real_file(real_data, 2), delimiter=",")
    table[:, 7] *= -1
    np.savetxt(tmp_path / "mirrored.dat", table, delimiter=", ")
    result = flywill.turns(tmp_path / "mirrored.dat", radius_mm=5, threshold=50)
    assert (result["left"], result["right"]) == (0, 46)


def synthetic(rate_hz=100, frames=201, columns=25):
    """A steady walk: 0.8 rad/s leftward, 2 rad/s forward, and 1 rad/s of yaw to the left."""
    table = np.random.default_rng(0).random((frames, 25))
    table[:, 0], table[:, 21] = 7 + np.arange(frames), 1000 * np.arange(frames) / rate_hz
    table[:, 5:8] = np.array([0.8, 2, 1]) / rate_hz
    table[:, 18] = np.hypot(0.8, 2) / rate_hz
    return [[f"{value:.12g}" for value in row] for row in table[:, :columns]]


def text(rows, separator=", "):
    return "\n".join(map(separator.join, rows))


def read(content, tmp_path, **ball):
    (tmp_path / "fly.dat").write_bytes(content if isinstance(content, bytes) else content.encode())
    return velocities(tmp_path / "fly.dat", **ball)


def changed(row, column, value):
    rows = synthetic()
    rows[row][column] = value
    return text(rows)


HEADER = [f"column {number}" for number in range(25)]
SAVED = {
    "as written": text(synthetic()) + "\n",
    "23 columns": text(synthetic(columns=23)),
    "24 columns": text(synthetic(columns=24)),
    "30 Hz": text(synthetic(30, 61)),
    "50 Hz": text(synthetic(50, 100)),
    "epoch time first": changed(0, 21, "1600000000000"),
    "windows": "\ufeff" + text(synthetic()).replace("\n", "\r\n"),
    "tabs": text(synthetic(), "\t"),
    "spaces": text(synthetic(), "  "),
    "decimal commas": text(synthetic(), ";").replace(".", ","),
    "quoted": text([[f'"{cell}"' for cell in row] for row in synthetic()], ","),
    "title and header": "Fly 3, day 2\n\n" + text([HEADER, *synthetic()]),
    "empty rows and cells": text(synthetic(), ",").replace("\n", ",,\n,,,\n\n"),
    "pandas": text(
        [["", *map(str, range(25))]] + [[str(i), *r] for i, r in enumerate(synthetic())], ","
    ),
    "notes at the end": text([[*row, "dark"] for row in synthetic()]),
    "one note": text([[*row, "odor on" * (i == 70)] for i, row in enumerate(synthetic())], ","),
    "first note": text([[*row, "dark" * (i == 0)] for i, row in enumerate(synthetic())], ","),
    "two indices": text([[str(i), str(i), *row] for i, row in enumerate(synthetic(columns=23))]),
    "index and 23": text([[str(i), *row] for i, row in enumerate(synthetic(columns=23))]),
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_gives_the_same_walk(saved, tmp_path):
    expected = np.tile([[10], [4], [np.degrees(1)]], 100)
    np.testing.assert_allclose(read(SAVED[saved], tmp_path), expected, rtol=1e-6)


def test_skipped_frames_keep_their_time_and_are_reported(tmp_path):
    rows = synthetic()
    (tmp_path / "fly.dat").write_text(text(rows[:50] + rows[60:]))
    result = flywill.turns(tmp_path / "fly.dat", radius_mm=5)
    assert (result["seconds"], result["warnings"]) == (2, ["the frame counter skips 10 frames"])


def test_times_in_whole_milliseconds_get_a_warning(tmp_path):
    rows = [[*row[:21], f"{float(row[21]):.0f}", *row[22:]] for row in synthetic(150)]
    (tmp_path / "fly.dat").write_text(text(rows))
    assert "the mean gives 150.0" in flywill.turns(tmp_path / "fly.dat", radius_mm=5)["warnings"][0]


def test_time_that_is_lost_without_a_skip_of_the_counter_gets_a_warning(tmp_path):
    rows = [[*r[:21], str(10 * i + 500 * (i > 90)), *r[22:]] for i, r in enumerate(synthetic())]
    (tmp_path / "fly.dat").write_text(text(rows))
    assert "the mean gives 80.0" in flywill.turns(tmp_path / "fly.dat", radius_mm=5)["warnings"][0]


def test_a_fly_that_walks_backwards_gets_the_opposite_axis(tmp_path):
    (tmp_path / "fly.dat").write_text(text(synthetic()))
    (warning,) = flywill.turns(tmp_path / "fly.dat", radius_mm=5, forward_axis="-y")["warnings"]
    assert warning.endswith("--forward-axis=y")


def test_a_rate_just_off_fifty_does_not_drift():
    times_s = np.arange(89_929) / 49.96  # 30 minutes
    spin = BallMotion(times_s, np.ones((len(times_s), 3))).spin_rad_s(50)
    assert (len(spin), spin.mean()) == (90_000, pytest.approx(49.96))


def test_times_that_a_spreadsheet_rounded_need_a_rate(tmp_path):
    rounded = text([[*row[:21], "1.6E+12", *row[22:]] for row in synthetic()])
    with pytest.raises(flywill.FlywillError, match="give --rate-hz"):
        read(rounded, tmp_path)
    assert read(rounded, tmp_path, rate_hz=100)[0] == pytest.approx(10)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (changed(40, 7, "#VALUE!"), "line 41 has '#VALUE!' in column 8"),
        (changed(40, 0, "#REF!"), "line 41 has '#REF!' in column 1"),
        (text([row[:4] + row[5:] for row in synthetic()]), "24 columns are not FicTrac's"),
        (changed(0, 6, "nan"), "line 1 has 'nan' in column 7"),
        (changed(40, 18, "11"), "tracking failed at line 41"),
        (changed(200, 0, "1e12"), "over 48 hours"),
        (text(synthetic())[:-80], "line 201 has"),
        (text(synthetic() * 2), "goes from 207 to 7 at line 202"),
        (text(synthetic(frames=20)), "lasts 0.19 s"),
        ("time,yaw\n0,1\n", "name FicTrac's .dat file"),
        ("", "name FicTrac's .dat file"),
        (b"\x89HDF\r\n\x1a\n\xff", "not UTF-8 text"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_gets_its_cause(content, cause, tmp_path):
    with pytest.raises(flywill.FlywillError, match=cause):
        read(content, tmp_path)


def test_a_missing_radius_or_file_gets_one_line(refused, tmp_path):
    assert "give --radius-mm" in refused("turns", tmp_path / "fly.dat")
    assert "No such file" in refused("turns", tmp_path / "fly.nwb", "--radius-mm", 5)
