"""What a failed call must say about its effects."""

import os
import re
import socket
from contextlib import contextmanager


def assert_may_have_acted(result):
    reply = result["reply"]
    assert result["error"]["may_have_acted"] is True, reply
    assert "may have acted" in reply and "before repeating" in reply
    assert not re.search("could not be done|again", reply), reply


def assert_has_not_acted(result):
    reply = result["reply"]
    assert result["error"]["may_have_acted"] is False, reply
    assert not re.search("may have acted|may or may not", reply), reply


@contextmanager
def silent_server(monkeypatch, *, listening=True):
    """Gives an allowed address that takes connections and says nothing, or else refuses them."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        address = f"127.0.0.1:{held.getsockname()[1]}"
        entries = [os.environ.get("AIRSCRIPT_ALLOW_PRIVATE"), address]
        monkeypatch.setenv("AIRSCRIPT_ALLOW_PRIVATE", ",".join(filter(None, entries)))
        yield address
