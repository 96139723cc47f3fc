import pytest

from tests.adjudication.scene import Scene


@pytest.fixture
def scene(project, load):
    return Scene(project, load)
