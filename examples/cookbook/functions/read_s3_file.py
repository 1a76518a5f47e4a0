"""Reads a text file from a private S3 bucket. lib/aws.py signs the request."""

from typing import TYPE_CHECKING
from urllib.parse import quote

from lib.aws import s3_headers

if TYPE_CHECKING:
    from air import Air


async def run(air: Air) -> None:
    path = air.args["path"]
    url = f"{air.get_config('bucket_url')}/{quote(path)}"
    response = await air.http_request("GET", url, headers=s3_headers(air, "GET", url))
    if response["ok"]:
        air.reply_to_llm(response["text"])
    elif response["status"] == 404:
        air.reply_to_llm(f"There is no file {path}.")
    else:
        raise RuntimeError(f"S3 did not give the file. {response['error']}")
