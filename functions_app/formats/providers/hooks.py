"""What a voice platform must know to call an agent's hooks."""

from dataclasses import dataclass

# An export never holds a key. Whoever posts it to a platform replaces this first.
KEY_PLACEHOLDER = "YOUR_AIRSCRIPT_API_KEY"


@dataclass(frozen=True)
class Hooks:
    """Where an agent's hooks are."""

    # The address up to and including "/hooks".
    url: str = "https://YOUR_CONSOLE/api/v1/agents/YOUR_AGENT/hooks"
    # The service's slug, which a platform key must name. None for a service's own key.
    service: str | None = None
    # The business's own phone numbers, with commas between them, for a platform that gives no direction.
    own_numbers: str = ""

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {KEY_PLACEHOLDER}"}
        if self.service:
            headers["X-Service"] = self.service
        return headers
