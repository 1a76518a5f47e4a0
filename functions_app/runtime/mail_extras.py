"""A mail's copies, sender's name and attachments: keeps secrets out of them, and lists them for the trace."""

from collections.abc import Mapping
from dataclasses import replace

from functions_app.json_types import JsonObject
from functions_app.outbound.mail import Attachment, Mail, MailFailure
from functions_app.runtime.bodies import words_in
from functions_app.runtime.outputs import Outputs
from functions_app.runtime.values import VariableValue
from vault.masking import Redactor

# A shorter secret can be in a file's bytes by chance.
SHORTEST_IN_BYTES = 8


def with_redacted_extras(mail: Mail, outputs: Outputs, variables: Mapping[str, VariableValue]) -> Mail:
    """Redacts the names and the attached text. Raises MailFailure for attached bytes that hold a secret."""
    attachments = []
    for attachment in mail.attachments:
        name = outputs.text(attachment.name)
        content = attachment.content
        if isinstance(content, str):
            content = outputs.text(content)
        elif _holds_a_secret(content, outputs, variables):
            # A marker would break the file.
            raise MailFailure(f"The attachment {name} holds a secret, so the mail was not sent.")
        attachments.append(Attachment(name, content))
    return replace(mail, sender_name=outputs.text(mail.sender_name), attachments=tuple(attachments))


def shown_extras(mail: Mail) -> JsonObject:
    """Gives the fields of a trace entry for those extras that the mail has."""
    attachments = [{"name": each.name, "size": len(each.as_bytes)} for each in mail.attachments]
    extras = {"cc": mail.cc, "sender_name": mail.sender_name, "attachments": attachments}
    return {name: value for name, value in extras.items() if value}


def _holds_a_secret(content: bytes, outputs: Outputs, variables: Mapping[str, VariableValue]) -> bool:
    secrets = {name: each.value for name, each in variables.items() if each.secret}
    secrets |= {marker: value for value, marker in dict(outputs.stored).items()}
    long_secrets = {name: value for name, value in secrets.items() if len(value.strip()) >= SHORTEST_IN_BYTES}
    words = words_in(content)
    return Redactor.named(long_secrets).text(words) != words
