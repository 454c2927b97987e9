"""Commands under other encodings, settings and shortages."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import asymptotic
from asymptotic.cli import main, program


def start(line, stdout=subprocess.PIPE, **variables):
    return subprocess.run(
        [sys.executable, "-m", "asymptotic", *line.split()],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture
def in_cp1252(monkeypatch):
    def call(line):
        stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            assert main(line.split()) == 0
        return stream.buffer.getvalue().decode("cp1252")

    return call


@pytest.mark.parametrize("command", ["", *program.commands])
def test_help_is_readable_in_cp1252(in_cp1252, command):
    page = in_cp1252(f"{command} --help")
    assert "Usage" in page and "\\u" not in page


def test_results_are_readable_in_cp1252(in_cp1252):
    text = in_cp1252("constant --method integral")
    assert "C·sqrt(pqN)" in text and "p - alpha*sqrt(pq/N)" in text and "lambda = 0.397" in text
    assert json.loads(in_cp1252("constant --method integral --json"))["constant"] > 0.37


def test_a_plot_is_drawn_whatever_backend_is_set(tmp_path):
    done = start(f"boundary --plot {tmp_path}/a.svg", MPLBACKEND="a-notebooks-own")
    assert done.returncode == 0, done.stderr
    assert "<svg" in (tmp_path / "a.svg").read_text("utf-8")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_on_standard_output_is_one_line(unbuffered):
    with open("/dev/full", "w") as full:
        done = start("--help", full, PYTHONUNBUFFERED=unbuffered)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "No space" in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs pipes that break as POSIX says")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "line",
    ["--help", "split --help", "constant --method integral", "constant --method integral --json"],
)
def test_a_reader_that_has_left_ends_the_command_quietly(line, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        done = start(line, pipe, PYTHONUNBUFFERED=unbuffered)
    assert (done.returncode, done.stderr) == (141, "")


def test_running_out_of_memory_is_one_line(refused, monkeypatch):
    monkeypatch.setattr(asymptotic, "two_arm", lambda *_, **__: bytearray(2**62))
    assert "not enough memory" in refused("two-arm --horizon 5")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_only_a_run_that_compiles_says_so_on_a_terminal(tmp_path):
    def said():
        ours, theirs = os.openpty()
        line = "-m asymptotic bayes --p 0.5 --horizon 9 --prior uniform"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(theirs, "wb") as terminal:
            streams = {"stdout": terminal, "stderr": terminal}
            subprocess.run([sys.executable, *line.split()], env=environment, check=True, **streams)
            return screen.read(4096).decode()

    assert [said().count("Compiling") for _ in range(2)] == [1, 0]
