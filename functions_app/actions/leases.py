"""Taking turns at a job among any number of processes. All times are the database's, which they share."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID, uuid4

from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from functions_app.models import Lease


def take_lease(job: str, *, seconds: float) -> UUID | None:
    """Takes the job for so long, and gives the holder's id. None if it is not due, or someone else has it."""
    # Not a bare `Now()`: SQLite compares times as text, and writes that one with fewer digits.
    now = _after(0)
    # Reading first spares SQLite's write lock while there is nothing to do.
    if Lease.objects.filter(job=job, due_at__gt=now).exists():
        return None
    Lease.objects.get_or_create(job=job, defaults={"due_at": now})
    holder = uuid4()
    # One statement, so that only one of those who try at once finds it due.
    taken = Lease.objects.filter(job=job, due_at__lte=now).update(holder=holder, due_at=_after(seconds))
    if not taken:
        return None
    return holder


def return_lease(job: str, holder: UUID, *, due_in: float) -> None:
    """Makes the job due again in so many seconds, unless the lease ran out and someone else took it."""
    Lease.objects.filter(job=job, holder=holder).update(holder=None, due_at=_after(due_in))


def holds_lease(job: str, holder: UUID) -> bool:
    """Says whether nobody has taken the job over from this holder."""
    return Lease.objects.filter(job=job, holder=holder).exists()


def add_leases(jobs: Sequence[str], *, seconds: float) -> None:
    """Makes leases that nobody else can want, only to show for how long their work is still alive."""
    Lease.objects.bulk_create([Lease(job=job, due_at=_after(seconds)) for job in jobs])


def extend_leases(jobs: Sequence[str], *, seconds: float) -> None:
    Lease.objects.filter(job__in=jobs).update(holder=None, due_at=_after(seconds))


def first_abandoned(prefix: str) -> Lease | None:
    """Gives a lease that starts like this, had run out at an earlier look, and has not been extended since.

    One look is not enough: while the database fails, every lease runs out.
    """
    lapsed = Lease.objects.filter(job__startswith=prefix, due_at__lte=_after(0))
    abandoned = lapsed.exclude(holder=None).first()
    # Reading first spares SQLite's write lock.
    if abandoned is None and lapsed.exists():
        lapsed.update(holder=uuid4())
    return abandoned


def drop_lease(job: str) -> None:
    Lease.objects.filter(job=job).delete()


def write_probe() -> None:
    """Changes a row that is no job's. A statement that changes nothing succeeds even on a full disk."""
    probe = Lease(job="probe", holder=uuid4(), due_at=Now())
    Lease.objects.bulk_create([probe], update_conflicts=True, unique_fields=["job"], update_fields=["holder"])


def _after(seconds: float) -> Combinable:
    return Now() + timedelta(seconds=seconds)
