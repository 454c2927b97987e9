import asymptotic
from asymptotic.finite_memory.named import NAMES


def test_more_memory_never_hurts():
    (row,) = asymptotic.memory_price([0.8]).rows
    assert row.upper < row.best_found["two-round"] < row.best_found["action-memory"]
    assert row.best_found["action-memory"] < row.best_found["one-round"]
    assert all(row.best_found[name] <= row.named[name] for name in NAMES)


def test_the_command_draws_its_plot(run, tmp_path):
    assert run("memory-price --discount 0.5,0.7 --plot price.png")[0] == 0
    assert (tmp_path / "price.png").read_bytes().startswith(b"\x89PNG")


def test_the_limit_answers_where_the_exact_game_cannot(ask):
    printed = ask("memory-price --discount 0.99,0.9999 --plot price.png")
    near, far = printed["beyond"]
    assert printed["rows"] == [] and abs(near["approximation"] - 0.539 / 20) < 3e-5
    assert far["approximation"] < near["approximation"] / 9
    assert all(far["named"][name] > 0.9 * near["named"][name] for name in NAMES)
