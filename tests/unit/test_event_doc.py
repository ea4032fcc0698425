import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def generator(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("event_doc")


def parent(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def test_page_is_up_to_date(generator):
    assert generator.PAGE.read_text() == generator.page(), "Run scripts/event_doc.py"


def test_field_is_bold_only_if_its_parents_are_required_too(generator):
    group = parent("id", id={"type": "string", "description": "An id."})
    rows = generator.rows(parent("event", event=group, digest=group))
    assert [row[0] for row in rows] == ["**`event.id`**", "`digest.id`"]


def test_field_without_a_description_is_named(generator):
    with pytest.raises(ValueError, match=r"file\.size"):
        list(generator.rows(parent(file=parent(size={"type": "integer"}))))
