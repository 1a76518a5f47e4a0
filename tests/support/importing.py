"""What the form that imports a service's zip posts."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile


def fingerprint(preview):
    return re.search('name="previewed" value="([^"]+)"', preview.text)[1]


def send(person, data, **fields):
    return person.send("/settings/folder/", upload=SimpleUploadedFile("service.zip", data), **fields)


def exported(person):
    return person.get(f"{person.home}/settings/folder/export/").content
