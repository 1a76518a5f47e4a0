"""Services, the people in them, and the record of what they did."""

from uuid import uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from functions_app.models.names import Named


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may, except that a viewer may not call functions."""

    CALLER = 5, "Call key"
    VIEWER = 10, "Viewer"
    EDITOR = 20, "Editor"
    ADMIN = 30, "Service admin"
    PLATFORM_ADMIN = 40, "Platform admin"


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    # False while only a service admin's word says that the address is this person's.
    email_confirmed = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    is_platform_admin = models.BooleanField(default=False)
    # The slug of the service whose page they opened last. They may have left it since.
    last_service = models.CharField(max_length=64, blank=True, default="")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager()

    USERNAME_FIELD = "email"

    @property
    def vault_owner(self) -> str:
        return f"user/{self.pk}"


class Service(Named):
    """A space with its own functions, agents, knowledge and members, which no other service sees."""

    slug = models.SlugField(max_length=64, unique=True)
    name = models.CharField(max_length=100)
    # Replaced by every write that reaches the service, so that any process can tell a stale cache.
    stamp = models.UUIDField(default=uuid4)
    # For how many days its runs are kept. None for as long as the server's limit, which it can only shorten.
    run_days = models.PositiveSmallIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "slug"]

    def __str__(self) -> str:
        return self.name

    @property
    def vault_owner(self) -> str:
        return f"service/{self.pk}"

    def peers(self) -> models.QuerySet["Service"]:
        return Service.objects.all()


class Membership(models.Model):
    service = models.ForeignKey(Service, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role.choices)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["service", "user"], name="one_role_in_a_service"),
            models.CheckConstraint(
                condition=models.Q(role__range=(Role.VIEWER, Role.ADMIN)), name="service_roles_only"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.service}"


class Invitation(models.Model):
    """An offer of a role in a service, to whoever holds its link. Deleted once redeemed or revoked."""

    service = models.ForeignKey(Service, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.PositiveSmallIntegerField(choices=Role.choices)
    # SHA-256 of the link's token, which is not kept.
    digest = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="invitations_sent")
    # The link went to the address alone, and its inviter never saw it.
    mailed = models.BooleanField(default=False)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["email"]
        constraints = [models.UniqueConstraint(fields=["service", "email"], name="one_invitation")]

    def __str__(self) -> str:
        return f"{self.email} to {self.service}"

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class AuditEntry(models.Model):
    """One change in the audit log: who did what to which subject."""

    # None for the platform's own acts.
    service = models.ForeignKey(Service, models.CASCADE, null=True, related_name="audit_entries")
    # Text, so that the entry outlives whoever acted.
    actor = models.CharField(max_length=254)
    action = models.CharField(max_length=64)
    # Its name at the time.
    subject = models.CharField(max_length=254)
    # Which function, agent, service or document that was: see functions_app.queries.audit.
    subject_id = models.BigIntegerField(null=True, db_index=True)
    detail = models.JSONField(default=dict)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"

    @property
    def kind(self) -> str:
        """The kind of its subject, such as `function` for the action `function.save`."""
        return self.action.partition(".")[0]
