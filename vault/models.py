from django.db import models


class Secret(models.Model):
    # The row that this belongs to, as a path such as agent/7/variable/12. It is the associated data
    # of the encryption, so ciphertext that is moved to another owner does not open.
    owner = models.CharField(max_length=200, unique=True)
    key_id = models.CharField(max_length=16)
    # The nonce, then AES-GCM's output.
    ciphertext = models.BinaryField()

    def __str__(self) -> str:
        return self.owner
