import pytest

from asymptotic.cli import options


@pytest.mark.parametrize(
    "line",
    [
        "design --p 0.5 --horizon 2000 --looks 1,000",
        "design --p 0.5 --horizon 2000 --looks 100,1,050",
        "design --p 0.5 --horizon 2000 --looks 1,500",
        "design --p 0.5 --horizon 3000 --looks 1,500,2,500",
        "bayes --p 0.5 --horizon 2000 --prior uniform --at 1,000",
        "validate --horizon 10,000",
        "two-arm --discount 0.3 --counts 1,000,2,3",
    ],
)
def test_a_comma_that_may_mark_thousands_is_refused(refused, line):
    assert "thousands" in refused(line)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("50,100,200", [50, 100, 200]),
        ("300,200,100", [300, 200, 100]),
        ("0,500", [0, 500]),
        ("1,10,100,1000", [1, 10, 100, 1000]),
        ("2,5e2", [2, 500]),
    ],
)
def test_an_ordinary_list_of_counts_is_read(text, counts):
    assert options.COUNTS(text) == counts


def test_four_counts_may_rise_and_fall():
    assert options.FOUR_COUNTS("120,3,150,0") == (120, 3, 150, 0)
