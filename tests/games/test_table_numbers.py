import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay import InputError
from counterplay.games.tables.numbers import read_numbers


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1/3", 1 / 3),
        ("-2 / 8", -0.25),
        ("7%", 0.07),
        ("12,5 %", 0.125),
        ("0,125", 0.125),
        ("−3", -3),
        ("(4)", -4),
        ("½", 0.5),
        ("1e-3", 0.001),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1,234,567", 1234567),
        ("１２", 12),
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_spellings(text, value, mark):
    assert read_numbers([text], mark).tolist() == [value]


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1/0", "1 1/2", "1½", "1,2,3", "#DIV/0!", "5 km", "1/2/3"])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(InputError, match="number"):
        read_numbers(["1", text])


def test_a_fraction_that_became_a_date_is_explained():
    with pytest.raises(InputError, match="=1/3"):
        read_numbers(["03-Jan"])


@pytest.mark.parametrize(
    ("texts", "mark", "first"),
    [
        (["1.234", "5"], ".", 1.234),
        (["1,234", "5"], ",", 1.234),
        (["1.234", "0.5"], ",", 1.234),
        (["1,234", "0,5"], ".", 1.234),
        (["1.234", "2.000,5"], ",", 1234),
        (["1,234", "2,000,000"], ".", 1234),
    ],
)
def test_other_numbers_settle_what_a_mark_means(texts, mark, first):
    assert read_numbers(texts, mark)[0] == first


@pytest.mark.parametrize(("texts", "mark"), [(["1,234"], "."), (["1.234"], ","), (["1.234", "0,5"], ".")])
def test_a_mark_with_two_readings_is_refused(texts, mark):
    with pytest.raises(InputError, match=r"ambiguous.*write 1234 or 1.2340"):
        read_numbers(texts, mark)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_every_digit_is_kept_with_either_mark(values):
    assert read_numbers([repr(value) for value in values]).tolist() == values
    assert read_numbers([repr(value).replace(".", ",") for value in values], ",").tolist() == values
