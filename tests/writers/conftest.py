import pytest

from support import browsers


@pytest.fixture(scope="package", params=browsers.PROGRAMS)
def tab(request, tmp_path_factory):
    if not (tab := browsers.start(request.param, tmp_path_factory.mktemp("downloads"))):
        pytest.skip(f"needs {request.param} and {browsers.PROGRAMS[request.param][1]} on the PATH")
    with tab.browser:
        yield tab
