import json

import pytest

import asymptotic
from asymptotic import InputError

STAY = {"arm": 0, "failure": "a", "success": "a"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"states": {"a": STAY | {"failure": "b"}}}, "state 'a' after a failure leads to 'b'"),
        (
            {"states": {"a": STAY | {"success": {"a": 0.9}}}},
            "'a' after a success: the chances must",
        ),
        ({"states": {"a": {"arm": 0, "failure": "a"}}}, "state 'a' lacks 'success'"),
        ({"states": {"a": STAY | {"arm": 2}}}, "the arm of state 'a'"),
        ({"states": {"b": STAY | {"failure": "b", "success": "b"}}}, "'start' leads to 'a'"),
        ({"states": dict.fromkeys("abcdefghijklmnopq", STAY)}, "the limit is 16"),
        ({"states": {"a": STAY}, "arms": 3}, "only for two arms"),
        ({"states": {"a": STAY}, "format_version": 2}, "newer format"),
        ({"state": {}}, "'state' is not one of"),
        ({"states": {"a": STAY}, "arms": 1}, "'arms' must be"),
        ({"states": {"a": STAY | {"arms": 1}}}, "has the unknown key 'arms'"),
        ({}, "'states' is missing"),
    ],
)
def test_bad_files(refused, tmp_path, rule, message):
    (tmp_path / "rule.json").write_text(json.dumps({"start": "a"} | rule))
    assert message in refused("memory-rule rule.json --discount 0.5")


def test_a_state_given_twice(tmp_path):
    (tmp_path / "twice.json").write_text('{"start": "a", "states": {"a": {}, "a": {}}}')
    with pytest.raises(InputError, match="'a' is given twice"):
        asymptotic.load_memory_rule(tmp_path / "twice.json")
