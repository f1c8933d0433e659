import pytest


@pytest.fixture(params=["numpy", "compiled"])
def engine(request):
    return request.param
