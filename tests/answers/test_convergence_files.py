import csv
from dataclasses import replace

import pytest

import asymptotic
from asymptotic.answers import convergence_files


@pytest.fixture(scope="module")
def validation():
    return asymptotic.validate([0.5, 0.05], [30, 100])


def test_the_stated_errors_cover_the_rounding(validation, tmp_path):
    convergence_files.save_csv(validation, tmp_path / "v.csv")
    written = list(csv.DictReader((tmp_path / "v.csv").read_text().splitlines()))
    assert [cells["exact"] for cells in written] == ["1.008935", "1.865778", "", ""]
    for row, cells in zip(validation.rows, written, strict=True):
        off = abs(float(cells["minimax"]) - row.minimax)
        assert off + row.minimax_error <= float(cells["minimax_error"]) <= 1e-4
        if row.exact:
            off = abs(float(cells["exact"]) - row.exact)
            assert off + row.exact_error <= float(cells["exact_error"]) <= 1e-6
            assert float(cells["limit_rule"]) >= row.limit_rule


@pytest.mark.parametrize("save", [convergence_files.save_csv, convergence_files.save_markdown])
def test_another_processors_rounding_changes_no_file(validation, tmp_path, save):
    def shaken(row):
        names = ("exact", "exact_error", "scaled", "error", "minimax", "two_point", "limit_rule")
        moved = {name: getattr(row, name) + 1e-11 for name in names if getattr(row, name)}
        return replace(row, minimax_error=2 * row.minimax_error, **moved)

    save(validation, tmp_path / "a")
    save(replace(validation, rows=tuple(map(shaken, validation.rows))), tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
