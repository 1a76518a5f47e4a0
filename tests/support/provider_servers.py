"""What the stand-ins for Cal.com and Twilio share. Each is on loopback and joins AIRSCRIPT_ALLOW_PRIVATE.

api.post("/agents/desk/connections", calcom.connection())    # the body; keywords replace its fields
save_connection(admin.actor, agent="desk", provider="calcom", values=calcom.values())    # without the API
calcom.fault = Reply(…, status=429)    # answers everything from now on; Reply(delay=3600) hangs
calcom.requests                        # as in tests/support/servers.py

A console in another process needs the fixtures set up before it starts, to inherit their variables.
"""

import re
import threading

PHONE = re.compile(r"\+[1-9][0-9]{6,14}")


class Refused(Exception):
    """Takes the status, the message and, for Twilio, its error code."""


def require(condition, message, status=400, code=None):
    if not condition:
        raise Refused(status, message, code)


class Provider:
    def __init__(self, server):
        self.url, self.requests = server.url, server.requests
        self.fault = None
        self._lock = threading.Lock()
        server.route("*", self._handle)

    def connection(self, **changes):
        return {"provider": self.id, **self.values(**changes)}

    def _handle(self, request):
        try:
            with self._lock:
                return self.fault or self.answer(request)
        except Refused as refused:
            return self.error(*refused.args)
