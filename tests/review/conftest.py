import pytest

from tests.review.scene import Scene


@pytest.fixture
def scene(project, load):
    return Scene(project, load)
