import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mihari.guard import limits
from mihari.session.options import Options, Price, without
from mihari.words import MihariError


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("max_iterations", " ２５ ", 25),
        ("max_tokens", "5M", 5_000_000),
        ("max_tokens", "1.1k", 1100),
        ("max_tokens", "1,000,000", 1_000_000),
        ("max_cost", "$0.50", 0.5),
        ("max_cost", 1e-05, 0.00001),
        ("max_time", "90", 90),
        ("max_time", "30m", 1800),
        ("max_time", "1H 30M", 5400),
        ("grace", "250ms", 0.25),
        ("price", "3/15/0.3", Price(3, 15, 0.3)),
        ("price", {"input": 0, "output": 0}, Price(0, 0)),
    ],
)
def test_limits_as_people_type_them(name, typed, meant):
    assert limits.checked({name: typed}) == {name: meant}


@pytest.mark.parametrize("name", ["max_iterations", "max_tokens", "max_cost", "max_time"])
@pytest.mark.parametrize("typed", ["0", "-1", "nan", "inf", "", "soon", "1,5", True, "9" * 400])
def test_nonsense_is_refused_by_name(name, typed):
    with pytest.raises(MihariError, match=name):
        limits.checked({name: typed})


@given(st.sampled_from(["max_iterations", "max_cost", "max_time"]), st.text("0123456789.,kmhs$ -"))
def test_any_text_is_refused_or_makes_a_positive_limit(name, typed):
    with contextlib.suppress(MihariError):
        clean = limits.checked({name: typed})
        assert getattr(Options().updated(clean), name) > 0


def test_later_layers_win_and_rules_add_up():
    options = Options().updated(
        {"allow": ["a"], "max_cost": 1, "max_repeat": {"x": 1}, "price": Price(1, 2, 3)},
        {"allow": ["b", "a"], "max_cost": 2, "max_repeat": {"y": 2}, "price": Price(4, 5)},
    )
    assert (options.allow, options.max_cost, options.price) == (("a", "b"), 2, Price(4, 5))
    assert options.max_repeat == {"x": 1, "y": 2}
    assert without(options, {"allow": ["a"]}).allow == ("b",)
