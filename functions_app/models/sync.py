"""What a service has shared with its folders. Rows without a service are the platform's."""

from django.db import models

from functions_app.models.services import Service


class SyncedFile(models.Model):
    """A file's digest at the last pull or push. If its text has another, it was edited in the console."""

    service = models.ForeignKey(Service, models.CASCADE, null=True, related_name="synced_files")
    path = models.CharField(max_length=255)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["service", "path"], name="one_synced_path"),
            models.UniqueConstraint(
                fields=["path"], condition=models.Q(service=None), name="one_global_path"
            ),
        ]

    def __str__(self) -> str:
        return self.path


class SharedText(models.Model):
    """A text that a pull or push has carried, and that a later pull may therefore overwrite."""

    service = models.ForeignKey(Service, models.CASCADE, null=True, related_name="shared_texts")
    path = models.CharField(max_length=255)
    digest = models.CharField(max_length=64)
    # When a pull or push first carried another text for the path, or showed that the file was gone.
    replaced_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["service", "path", "digest"], name="one_shared_text"),
            models.UniqueConstraint(
                fields=["path", "digest"], condition=models.Q(service=None), name="one_global_text"
            ),
        ]

    def __str__(self) -> str:
        return self.path
