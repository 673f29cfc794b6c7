import numpy as np
import pytest

from flywill import FlywillError
from flywill.worlds.grooming import GROOMING_DOFS
from flywill.worlds.grooming_file import read_grooming

ANGLES = np.random.default_rng(0).uniform(-2, 2, (4, 17)).round(4)  # synthetic
ROWS = [["time_s", *GROOMING_DOFS], *([f"{i / 50}", *map(str, a)] for i, a in enumerate(ANGLES))]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").upper(),
        CLEAN.replace("time_s", "Time (s)"),
        CLEAN.replace("\n", ",7\n").replace(",7\n", ",timestamp\n", 1),
        (CLEAN + ",".join(ROWS[0])).replace("time_s", "Time (s)"),
        "Fly 3, antennal grooming\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        "".join(",".join(f'"{cell}"' for cell in ["note", *reversed(row)]) + "\n" for row in ROWS),
    ],
)
def test_files_as_people_save_them_give_the_same_frames(text, tmp_path):
    (tmp_path / "clip.csv").write_bytes(text.encode())
    clip = read_grooming(tmp_path / "clip.csv")
    np.testing.assert_array_equal(clip.angles_rad, ANGLES)
    assert clip.frame_rate_hz == 50


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no line names its columns"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("c_head-yaw", "c_head-jaw").encode(), "no column c_thorax-c_head-yaw"),
        (CLEAN.replace(ROWS[2][3], "n/a").encode(), "line 3 has 'n/a'"),
        (CLEAN.replace(ROWS[2][3], "95").encode(), "degrees"),
        (CLEAN.replace(ROWS[2][3], "0,5").encode(), "line 3 has 19 cells"),
        (CLEAN.replace("\n0.06,", "\n0.12,").encode(), "even steps"),
        (CLEAN.replace("time_s", "time_ms").encode(), "unit of column time_ms"),
        (CLEAN[:-30].encode(), "line 5"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "clip.csv").write_bytes(content)
    with pytest.raises(FlywillError, match=cause):
        read_grooming(tmp_path / "clip.csv")
