import pytest

from studies.pages import fill, table

PAGE = "Power is <!-- power -->old<!-- /power --> at <!-- n -->20<!-- /n --> a side."


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "page.md"
    path.write_text(PAGE)
    return path


def test_only_the_named_spans_change_and_they_can_be_filled_again(page):
    fill(page, {"power": table(["gap"], [[0.6]])})
    assert "| gap |\n| --- |\n| 0.6 |" in page.read_text()
    fill(page, {"power": r"\1 96%"})
    assert page.read_text() == PAGE.replace("old", r"\1 96%")


def test_a_number_with_no_place_on_the_page_is_refused_and_nothing_is_written(page):
    with pytest.raises(KeyError, match="no span for calls"):
        fill(page, {"power": "96%", "calls": "20"})
    assert page.read_text() == PAGE
