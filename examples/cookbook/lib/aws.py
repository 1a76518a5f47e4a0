"""Signs requests to Amazon Web Services with Signature Version 4."""

import hashlib
import hmac
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from air import Air


def s3_headers(air: Air, method: str, url: str, body: bytes = b"") -> dict[str, str]:
    """Gives the headers that sign a request to S3. The URL is percent-encoded already, and has no query."""
    address = urlsplit(url)
    moment = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
    body_hash = hashlib.sha256(body).hexdigest()
    # In alphabetical order, as AWS wants them.
    headers = {"host": address.netloc, "x-amz-content-sha256": body_hash, "x-amz-date": moment}
    names = ";".join(headers)
    lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
    request = "\n".join([method, address.path, "", lines, names, body_hash])

    scope = f"{moment[:8]}/{air.get_config('aws_region')}/s3/aws4_request"
    message = "\n".join(["AWS4-HMAC-SHA256", moment, scope, hashlib.sha256(request.encode()).hexdigest()])
    key = ("AWS4" + air.get_config("aws_secret_access_key")).encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    signature = hmac.new(key, message.encode(), hashlib.sha256).hexdigest()

    credential = f"{air.get_config('aws_access_key_id')}/{scope}"
    authorization = f"AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders={names}, Signature={signature}"
    return {**headers, "authorization": authorization}
