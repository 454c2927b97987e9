import itertools
import os
import shutil
import stat
from pathlib import Path

import pytest

import asymptotic
from asymptotic import InputError
from asymptotic.io import output

DATA = Path(__file__).parents[1] / "saved"
DESIGN, RULE = DATA / "design-format-1.json", DATA / "memory-rule-format-1.json"
STRATEGY = DATA / "strategy-format-1.npz"
SAVERS = {
    "design": lambda path: asymptotic.save_design(asymptotic.load_design(DESIGN), path),
    "strategy": lambda path: asymptotic.save_strategy(asymptotic.load_strategy(STRATEGY), path),
    "memory rule": lambda path: asymptotic.save_memory_rule(asymptotic.robbins(2), path),
    "stopping table": lambda path: asymptotic.save_table(asymptotic.StoppingTable([[3, 1]]), path),
}
posix = pytest.mark.skipif(os.name != "posix", reason="modes and links differ on Windows")


@pytest.mark.parametrize(("old", "new"), list(itertools.permutations(SAVERS, 2)))
def test_a_saved_file_of_another_kind_is_kept(old, new, tmp_path):
    path = tmp_path / "saved"
    SAVERS[old](path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"holds a saved {old}"):
        SAVERS[new](path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", SAVERS)
@pytest.mark.parametrize("foreign", ["", "{not json", '{"format": []}', "[{}]", "PK and more"])
def test_a_foreign_file_and_one_of_the_same_kind_are_replaced(kind, foreign, tmp_path):
    path = tmp_path / "saved.md"
    path.write_text(foreign)
    SAVERS[kind](path)
    SAVERS[kind](path)
    assert path.read_bytes() != foreign.encode() and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("line", "work", "message"),
    [
        ("design --p 0.5 --horizon 9 --out rule.json", "design", "saved memory rule"),
        ("design --p 0.5 --horizon 9 --out by-hand.json", "design", "saved memory rule"),
        ("memory-rule one-round --discount 0.5 --out d.json", "memory_rule", "saved design"),
        ("memory-rule rule.json --discount 0.5 --out ./rule.json", "memory_rule", "also an input"),
        ("validate --plot a.png --map ./a.png", "validate", "also another output"),
    ],
)
def test_a_command_refuses_before_its_work(line, work, message, refused, monkeypatch):
    shutil.copy(RULE, "rule.json")
    shutil.copy(DATA / "design-printed-format-1.json", "d.json")
    Path("by-hand.json").write_text('{"start": "a", "states": {}}')
    monkeypatch.setattr(asymptotic, work, lambda *_, **__: pytest.fail("the work was started"))
    assert message in refused(line)


@posix
def test_an_input_is_recognised_through_a_link(tmp_path):
    (tmp_path / "log.csv").touch()
    (tmp_path / "plot.png").symlink_to("log.csv")
    with pytest.raises(InputError, match="also an input"):
        output.check_distinct([None, tmp_path / "plot.png"], [None, "-", tmp_path / "log.csv"])


@posix
@pytest.mark.parametrize("old_mode", [None, 0o600, 0o664, 0o444])
def test_a_file_keeps_its_mode_or_follows_the_umask(old_mode, tmp_path):
    path = tmp_path / "file"
    if old_mode:
        path.touch()
        path.chmod(old_mode)
    umask = os.umask(0o027)
    try:
        output.write_text(path, "new")
    finally:
        os.umask(umask)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", old_mode or 0o640)


def test_a_draft_lies_beside_its_target_and_never_stays(tmp_path):
    with pytest.raises(KeyboardInterrupt), output.replacing(tmp_path / "a.png") as draft:
        assert (draft.parent, draft.suffix) == (tmp_path.resolve(), ".png")
        draft.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "saved"),
    [
        ("design --p 0.5 --horizon 9 --out d.json --table t.md --plot a.png", {"d.json", "t.md"}),
        ("two-arm --horizon 3 --out s.npz --plot a.png", {"s.npz"}),
        ("report --out .", {"validation.csv", "validation.md"}),
    ],
)
def test_results_outlive_a_plot_that_fails(line, saved, refused, monkeypatch):
    def fail(*_):
        raise InputError("no room for the plot")

    monkeypatch.setattr(asymptotic.plots, "save", fail)
    assert "no room" in refused(line)
    assert set(os.listdir()) == saved


@posix
def test_a_write_that_fails_half_way_leaves_the_old_file(tmp_path):
    import resource

    path = tmp_path / "table.csv"
    asymptotic.save_table(asymptotic.StoppingTable([[3, 1]]), path)
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    long_table = asymptotic.StoppingTable([[n, n // 2] for n in range(300_000)])  # 4 MB
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * 10**6, limits[1]))
    try:
        with pytest.raises(InputError, match="too large"):
            asymptotic.save_table(long_table, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("check", [output.make_folder, lambda at: output.check_target(at / "a")])
def test_a_folder_that_refuses_a_file_is_asked_once(tmp_path, monkeypatch, check):
    tries = []

    def refuse(path, *_):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    check(tmp_path)
    assert not list(tmp_path.iterdir())
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Access is denied"):
        patch.setattr(os, "open", refuse)
        check(tmp_path)
    assert len(tries) == 1
