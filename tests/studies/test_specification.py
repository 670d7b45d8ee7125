import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_every_test_that_the_specification_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "PHASE-2.md").read_text(encoding="utf-8")))
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    assert named
    assert named <= set(re.findall(r"def (test_\w+)", source))
