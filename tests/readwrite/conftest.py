import pytest


@pytest.fixture
def saved(tmp_path):
    """Return a function that saves a text, or a header and rows, and returns the path."""

    def save(text, rows=(), name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        lines = [text, *(",".join(map(str, row)) for row in rows)]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return save
