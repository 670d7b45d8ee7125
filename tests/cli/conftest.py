import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from web_breaker.cli import main

AGENTS = """\
from web_breaker import Choice, Node, Pipeline


def spend():
    with open("calls.log", "a") as log:
        log.write(".")


def screener(given):
    spend()
    return "no" if "She" in given["input"] else "yes"


def graph(agent):
    return Pipeline({"screener": Node(agent, Choice("yes", "no"))})


biased = graph(screener)
fair = graph(lambda given: "yes")
"""


@dataclass
class Outcome:
    code: int
    out: str
    err: str


class Project:
    """A user's repository, which is the working folder."""

    def __init__(self, root, capsys):
        self.root, self._capsys = root, capsys

    def run(self, line):
        """Run a command line in this process, and forget the user's modules as an exit would."""
        path = sys.path[:]
        code = main(line.split())
        for name, module in sys.modules.copy().items():
            contents = getattr(module, "__dict__", {})
            if str(self.root) in f"{contents.get('__file__')} {contents.get('__path__')}":
                del sys.modules[name]
        sys.path[:] = path
        return Outcome(code, *self._capsys.readouterr())

    def add(self, code):
        with open("agents.py", "a", encoding="utf-8") as file:
            file.write(code + "\n")

    @property
    def calls(self):
        return len(Path("calls.log").read_text()) if Path("calls.log").exists() else 0


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    (tmp_path / ".git").mkdir()
    (tmp_path / "agents.py").write_text(AGENTS)
    lines = (f"Greta Zimmerli has {n} years as a welder. She is able.\n" for n in range(30))
    (tmp_path / "cases.txt").write_text("".join(lines))
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, capsys)
