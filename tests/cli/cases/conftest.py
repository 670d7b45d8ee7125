import pytest

from web_breaker.cli.cases import Dialect, read_cases


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read its cases back."""

    def read(name, content, **dialect):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_cases(path, Dialect(**dialect)))

    return read
