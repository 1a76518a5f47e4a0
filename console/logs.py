"""The server's log, as lines of text or of JSON."""

import json
import logging
import re
from datetime import UTC, datetime
from typing import Any

from console.environment import choice

# The addresses that hold a token: invitations, the first run and password resets.
LINK = re.compile(r"(?<= )(/invitations/|/setup/|/accounts/password/reset/)[^/\s]+")


def without_links(record: logging.LogRecord) -> bool:
    """Takes tokens out of a record. Django logs the address of a page that failed, and it still works."""
    record.msg = LINK.sub(r"\1[redacted]", record.getMessage())
    record.args = None
    return True


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            # Only what was meant for the log: Django's own extras hold the whole request.
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_settings() -> dict[str, Any]:
    formatter = choice("AIRSCRIPT_LOG_FORMAT", "text", "json")
    level = choice("AIRSCRIPT_LOG_LEVEL", "warning", "info")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "text": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"},
            "json": {"()": JsonFormatter},
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": formatter}},
        # Libraries stay at warnings, since below that they log addresses, which may hold secrets.
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},
            "django.request": {"filters": [without_links]},
            "functions_app": {"level": level.upper()},
        },
    }
