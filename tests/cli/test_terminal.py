"""Every way to the terminal spells out a control sequence."""

import json
import logging
import sys

import pytest

from deontic_jax.cli import data

CLEAR, SPELLED = "\x1b[2J", "\\x1b[2J"


def assert_spelled(text):
    assert SPELLED in text and CLEAR not in text


@pytest.mark.parametrize("argv", [["parse", "a.csv", CLEAR], ["report", "a", f"--{CLEAR}"]])
def test_a_usage_error(deontic, capsys, argv):
    with pytest.raises(SystemExit, match="2"):
        deontic(*argv)
    assert_spelled(capsys.readouterr().err)


def test_a_files_name(deontic, tmp_path):
    code, _, err = deontic("parse", tmp_path / f"{CLEAR}.csv")
    assert code == 2
    assert_spelled(err)


def test_keys_and_values_at_any_depth(deontic, jsonl):
    file = jsonl("a.jsonl", [{"norm": CLEAR, CLEAR: [{CLEAR: [CLEAR]}]}])
    assert_spelled(deontic("parse", file)[1])
    out = deontic("parse", file, "--format", "jsonl")[1]
    assert CLEAR not in out and json.loads(out)[CLEAR] == [{CLEAR: [CLEAR]}]


@pytest.mark.parametrize("name", ["deontic_jax.training", "a_library"])
def test_a_log_line(deontic, monkeypatch, name):
    logger = logging.getLogger(name)
    monkeypatch.setattr(logging.getLogger("a_library"), "handlers", [logging.lastResort])
    monkeypatch.setattr(data, "run", lambda args: logger.warning("The label %s", CLEAR))
    assert_spelled(deontic("data")[2])


def test_a_crash(deontic, monkeypatch, capsys):
    def crash(args):
        raise RuntimeError(CLEAR)

    monkeypatch.setattr(data, "run", crash)
    monkeypatch.setattr(sys, "excepthook", sys.__excepthook__)
    with pytest.raises(RuntimeError) as caught:
        deontic("data")
    sys.excepthook(caught.type, caught.value, caught.tb)
    assert_spelled(capsys.readouterr().err)
