import pytest
from support.pictures import write_pictures


@pytest.fixture
def folder(tmp_path):
    write_pictures(tmp_path / "photos", 6)
    return tmp_path / "photos"
