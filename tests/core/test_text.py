from asymptotic import Estimate
from asymptotic.core import text


def test_only_supported_digits_are_shown():
    assert text.digits(0.123456789, 3e-6) == "0.12346"
    assert text.digits(1234.5678, 40) == "1235"
    assert text.digits(1.23456e-30, 1e-33) == "1.235e-30"
    assert text.plus_minus(Estimate(0.123456789, 3e-6)) == "0.123457 ± 4e-06"


def test_bounds_are_rounded_outwards():
    assert (text.rounded_down(1.2345678), text.rounded_up(1.2345678)) == ("1.2345", "1.2346")
    assert text.rounded_up(0.25, 2) == "0.25"
