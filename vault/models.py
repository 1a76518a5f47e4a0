"""The vault's tables: its encrypted values, and the servers that hold its keys."""

from django.db import models

# In the owner's path of a secret that a program can make again, such as a login's session.
# Nobody can enter such a one, so its loss is nothing to report or to put right.
DISPOSABLE = "/disposable/"


class Secret(models.Model):
    # The row that this belongs to, as a path such as agent/7/variable/12. It is the associated data
    # of the encryption, so ciphertext that is moved to another owner does not open.
    owner = models.CharField(max_length=200, unique=True)
    key_id = models.CharField(max_length=16)
    # The nonce, then AES-GCM's output.
    ciphertext = models.BinaryField()

    def __str__(self) -> str:
        return self.owner


class KeyHolder(models.Model):
    """A running server and the ids of its keys. It renews its row every few seconds."""

    name = models.CharField(max_length=300, unique=True)
    # Newest first.
    key_ids = models.JSONField(default=list)
    # The machine and path that it reads them from; blank for AIRSCRIPT_VAULT_KEYS.
    key_file = models.TextField(blank=True)
    signing_key_id = models.CharField(max_length=16)
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
