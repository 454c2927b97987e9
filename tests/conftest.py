import json
import os
import shlex
import signal

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run on every core
os.environ.setdefault("MPLBACKEND", "agg")

import pytest

import asymptotic
from asymptotic.cli import main

# A shell's background jobs ignore Ctrl-C, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def worst():
    return asymptotic.minimax_constant(method="integral")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    """Run a command line; return its status, output and error output."""

    def call(line):
        status = main(shlex.split(line))
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def ask(run):
    """The JSON object that a command prints."""

    def call(line):
        status, out, err = run(line + " --json")
        assert status == 0, err
        return json.loads(out)

    return call


@pytest.fixture
def refused(run):
    """The one-line message with which a command refuses its input."""

    def call(line):
        status, out, err = run(line)
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err

    return call
