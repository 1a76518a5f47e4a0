"""Whose turn it is to run each housekeeping job, and to renew each sign-in, and which late runs are alive."""

from django.db import models


class Lease(models.Model):
    """A job that only one process runs at a time, whichever first finds it due."""

    job = models.CharField(max_length=64, primary_key=True)
    # Random for each run, and None between runs. A late run's lease has one once it was seen to lapse.
    holder = models.UUIDField(null=True)
    # While the job runs, the time at which its holder is taken for dead.
    due_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.job
