import io
import os

import anyio
import pytest

from jaxbias.server.limits import Limits, Refusal
from jaxbias.server.uploads import received

SCOPE = {"type": "http", "app": None, "headers": [(b"content-type", b"multipart/form-data; boundary=e")]}
FILE = b'--e\r\nContent-Disposition: form-data; name="file"; filename="../a.wav"\r\n\r\nsound\r\n--e--\r\n'


def sending(body):
    async def receive():
        return {"type": "http.request", "body": body}

    return receive


def open_upload(receive, **limits):
    """The upload's file, opened while it lasted, what was in it then, and its path."""

    async def run():
        async with received(SCOPE, receive, Limits(**limits)) as upload:
            file = io.FileIO(upload.path)
            return file, file.read(), upload.path

    return anyio.run(run)


def test_the_audio_is_gone_afterwards_even_for_a_reader_that_has_it_open():
    file, content, path = open_upload(sending(FILE))
    with file:
        assert (content, os.fstat(file.fileno()).st_size, os.path.lexists(path)) == (b"sound", 0, False)


def test_a_client_that_stops_sending_is_given_up():
    with pytest.raises(Refusal, match="nothing more") as caught:
        open_upload(anyio.sleep_forever, silence=0.01)
    assert caught.value.status == 408


@pytest.mark.parametrize("body", [b"no form at all", FILE.replace(b' name="file";', b""), FILE[:-9]])
def test_a_broken_body_is_refused(body):
    with pytest.raises(Refusal) as caught:
        open_upload(sending(body))
    assert caught.value.status == 400
