import pytest

from reportgen import wording
from reportgen.core.blocks import Estimate, Exact


@pytest.mark.parametrize(
    ("first", "second", "written"),
    [
        (Estimate(39_420.0, 38_000, 41_000), Estimate(39_380.0, 38_000, 41_000), ["39,420", "39,380"]),
        (Estimate(39_420.0), Estimate(39_380.0), ["39,420", "39,380"]),
        (Estimate(0.812, 0.7, 0.9), Estimate(0.808, 0.7, 0.9), ["0.812", "0.808"]),
        (Estimate(0.812, 0.7, 0.9), Estimate(0.7512, 0.75, 0.76), ["0.81", "0.75"]),
        (Estimate(0.812, 0.7, 0.9), Estimate(0.812 + 1e-12, 0.7, 0.9), ["0.81", "0.81"]),
        (Estimate(0.812, 0.7, 0.9), None, ["0.81", "–"]),
    ],
)
def test_compared_values_get_the_digits_that_tell_them_apart(first, second, written):
    assert wording.alike(first, second) == written


def test_a_rough_share_is_whole_unless_it_would_read_as_none_or_all():
    shares = (0, 0.004, 0.052, 0.574, 0.984, 0.9953, 1)
    assert list(map(wording.whole_percent, shares)) == ["0%", "0.4%", "5%", "57%", "98%", "99.5%", "100%"]


def test_a_rows_own_value_is_written_as_given():
    assert [wording.show(Exact(value)) for value in (1995, 1999.7, float("nan"))] == ["1995", "1999.7", "–"]


@pytest.mark.parametrize("padding", [45, 200])
def test_names_that_differ_only_in_the_middle_are_quoted_differently(padding):
    first, second = (wording.quote("a" * padding + middle + "z" * padding) for middle in ("cash", "card"))
    assert first != second and len(first) <= wording.LONGEST_NAME + 2
