import pytest
from role_farm import SERVERS


@pytest.fixture(params=SERVERS, ids=lambda server: server.name)
def server(request):
    return request.param
