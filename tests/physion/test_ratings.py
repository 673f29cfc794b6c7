"""Synthetic ratings, as people and programs save them."""

import pytest

from flywill import FlywillError
from flywill.datasets.physion.ratings import read_ratings

CLEAN = "stimulus,rater,rating\na_0001,Zoë,1\nb_0002,Zoë,5\na_0001,NA,4\n"
EXPECTED = [("a_0001", "zoë", 1), ("b_0002", "zoë", 5), ("a_0001", "na", 4)]
EXPORT = """\
,trial_type,condition,gameID,prolificID,stimulus_name,response,rt,responses,comprehension_check_failed
0,instructions,,g1,secret,,,9000.5,,
1,video-overlay-button-response,familiarization,g1,secret,b'practice_0000',3.0,700,,
2,video-overlay-button-response,rating,g1,secret,b'a-redyellow_0001',2.0,812.5,,
3,survey-text,,g1,secret,,,100,"{""Q0"": ""fine,
thanks""}",False
4,video-overlay-button-response,rating,g2,secret,b'a_0001',5.0,640,,
5,video-overlay-button-response,rating,g3,secret,b'a_0001',1.0,640,,
6,survey-text,,g3,secret,,,100,{},True
"""


@pytest.fixture
def read(tmp_path):
    def from_texts(*texts, encoding="utf-8"):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.CSV").write_bytes(text.encode(encoding))
        return read_ratings([tmp_path])

    return from_texts


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        "sep=;\n" + CLEAN.replace(",", ";").replace("4\n", "4,0\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("Zoë,5", "ZOË,5E+00"),
        CLEAN.replace("\n", ",main,test\n").replace(
            "rating,main,test", "rating,condition,trial_type"
        )
        + "p,NA,3,Practice,test",
        CLEAN.replace(",", " , ").replace("5\n", '"5.00"\n'),
        "Pilot study, March\n,,\n" + CLEAN.replace("\nb", "\n\n,,\nb") + "\nExported by Ann,,\n",
        CLEAN.replace("stimulus,rater,rating", "Stimulus ID,PARTICIPANT,Rating (1-5)"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\nb", "\nstimulus,rater,rating\nb"),
        CLEAN.replace("a_0001", r"C:\videos\a_0001_img.mp4"),
        'rating,note,rater,stimulus\n1,,Zoë,a_0001\n5,"a, b",Zoë,b_0002\n4,,NA,a_0001',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert [row[:3] for row in read(text).rows] == EXPECTED


def test_the_labs_export_gives_ratings_and_who_finished(read):
    ratings = read(EXPORT)
    assert ratings.rows == [
        ("a_0001", "g1", 2, 812.5),
        ("a_0001", "g2", 5, 640),
        ("a_0001", "g3", 1, 640),
    ]
    assert (ratings.unfinished, ratings.failed) == ({"g2"}, {"g3"})
    assert "secret" not in repr(ratings)


def test_copies_and_blanks_are_counted_and_left_out(read):
    ratings = read(CLEAN + "c_0003,Zoë,\nA_0001,Zoë,2\n", CLEAN)
    assert ([row[:3] for row in ratings.rows], ratings.repeats, ratings.blanks) == (EXPECTED, 4, 1)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ([CLEAN + "c,Al,0\n"], "line 5 .* '0': give one from 1 to 5"),
        ([CLEAN + "c,Al,good\n"], "'good'"),
        ([CLEAN + "c;Al;3\n"], "another separator"),
        ([CLEAN + "c,,3\n"], "names no rater"),
        ([CLEAN + "c,Al,3,5\n"], "more cells than the header"),
        ([CLEAN + 'c,"Al,3\nd,Al,2\n'], "stray quotation mark"),
        (["stimulus,Ann,Bob\na,1,2\n"], "a row for each rating"),
        (["stimulus,rater,rating,Rating\na,b,1,2\n"], "two columns for the rating"),
        (["stimulus,rater,rating\n"], "holds no rating"),
        (['stimulus,rater,rating,rt\na,b,1,"1,250"\n'], "thousands separators"),
        (["stimulus;rater;rating;rt\na;b;1;1.250\n"], "thousands separators"),
        ([CLEAN, CLEAN.replace("Zoë,1", "Zoë,2")], "a name of their own"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, texts, cause):
    with pytest.raises(FlywillError, match=cause):
        read(*texts)


def test_other_encodings_are_refused_with_the_fix(read):
    with pytest.raises(FlywillError, match="save it as CSV in UTF-8"):
        read(CLEAN, encoding="utf-16")
