"""Watching the run log: one alert when a function keeps failing, and one notice when it recovers.

A service's rule and the platform's share a function's incident, so whoever is in both is told once.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from functions_app.actions.alerts import MOST_MINUTES
from functions_app.actions.notices import Notice, new_notice, queue, runs_page
from functions_app.models import AlertRule, Incident, NoticeType, Run, Service
from functions_app.queries import failing
from functions_app.queries.alerts import audience_of

# How long a recovery takes at least: at first, and after each relapse. A second outage is no pattern yet.
CALM = (timedelta(seconds=10), timedelta(seconds=10), timedelta(minutes=10), timedelta(hours=1))
# An alert that comes this soon after a recovery is a relapse.
RELAPSE_WITHIN = timedelta(hours=1)
FORGET_AFTER = timedelta(days=7)
ALERTS_AT_A_TIME = 50


def watch() -> bool:
    """Queues the alerts and recoveries that are due, and says whether there may be more.

    Two processes may do this at once.
    """
    alerts = 0
    incidents = {(each.service_id, each.function): each for each in Incident.objects.all()}
    for rule, service_id, function in _suspects():
        incident = incidents.get((service_id, function))
        if incident is None or incident.recovered_at or not _has_told(incident, rule):
            alerts += _alert_if_failing(rule, service_id, function, incident)
        if alerts == ALERTS_AT_A_TIME:
            return True
    for incident in incidents.values():
        if incident.recovered_at is None:
            _close_if_recovered(incident)
    return False


def forget_old() -> None:
    """Ends the incidents that no longer matter, in silence. A function that fails then gets a new alert."""
    now = timezone.now()
    recovered = Q(recovered_at__lt=now - timedelta(minutes=MOST_MINUTES))
    Incident.objects.filter(recovered | Q(recovered_at=None, failed_at__lt=now - FORGET_AFTER)).delete()
    for incident in Incident.objects.filter(recovered_at=None):
        if failing.is_gone(incident.service_id, incident.function):
            # The row stays, or its last failures would raise the alert again.
            Incident.objects.filter(pk=incident.pk).update(recovered_at=now, counts_from=now)


def _suspects() -> Iterator[tuple[AlertRule, int, str]]:
    """Gives each rule with the functions that may have broken it, in a query for each length of time."""
    by_minutes = defaultdict(list)
    for rule in AlertRule.objects.exclude(recipients=None).prefetch_related("recipients"):
        by_minutes[rule.minutes].append(rule)
    for minutes, rules in by_minutes.items():
        by_service = {rule.service_id: rule for rule in rules}
        service_ids = [rule.service_id for rule in rules if rule.service_id]
        if None in by_service:
            service_ids = list(Service.objects.values_list("pk", flat=True))
        since = timezone.now() - timedelta(minutes=minutes)
        for (service_id, function), count in failing.suspects(service_ids, since).items():
            for owner in (service_id, None):
                if owner in by_service and count >= by_service[owner].failures:
                    yield by_service[owner], service_id, function


def _has_told(incident: Incident, rule: AlertRule) -> bool:
    return all(recipient.pk in incident.told for recipient in rule.recipients.all())


def _alert_if_failing(rule: AlertRule, service_id: int, function: str, seen: Incident | None) -> bool:
    """Says whether the function has broken the rule."""
    since = timezone.now() - timedelta(minutes=rule.minutes)
    if seen is not None and seen.counts_from is not None:
        since = max(since, seen.counts_from)
    failures = failing.failures_since(service_id, function, since)
    count = failures.count()
    if count < rule.failures:
        return False
    failed_at = failing.last_end(failures)
    if failed_at is None or _was_over_when_saved(rule, service_id, function, failed_at):
        return False
    commonest = failing.commonest_cause(failures)
    service = Service.objects.filter(pk=service_id).first()
    # They may have been erased, or the service deleted, just now.
    if commonest is None or service is None:
        return False
    cause, example = commonest
    notice = _failing_notice(rule, service, function, count, cause, example)
    with transaction.atomic():
        incident = _opened(service, function, failed_at, cause)
        if incident is not None:
            _tell(incident, rule, notice)
    return True


def _was_over_when_saved(rule: AlertRule, service_id: int, function: str, failed_at: datetime) -> bool:
    """Says whether the function was working again by then, so that "is failing" would be old news."""
    successes = failing.successes_since(service_id, function, failed_at)
    return successes.filter(started_at__lt=rule.saved_at).exists()


def _opened(service: Service, function: str, failed_at: datetime, cause: str) -> Incident | None:
    """Locks the function's incident, and opens it if need be. None if it has recovered since that failure."""
    incident, _ = Incident.objects.select_for_update().get_or_create(
        service=service, function=function, defaults={"failed_at": failed_at, "cause": cause}
    )
    if incident.recovered_at is None:
        return incident
    if failed_at <= incident.recovered_at:
        return None
    if timezone.now() - incident.recovered_at < RELAPSE_WITHIN:
        incident.relapses += 1
    else:
        incident.relapses = 0
    incident.failed_at, incident.cause = failed_at, cause
    incident.recovered_at, incident.told = None, []
    return incident


def _tell(incident: Incident, rule: AlertRule, notice: Notice) -> None:
    """Queues the alert for those of the rule's recipients who do not know yet, and saves the incident."""
    recipients = rule.recipients.all()
    knowing = set(
        audience_of(incident.service_id).filter(pk__in=incident.told).values_list("identity", flat=True)
    )
    queue(notice, [each for each in recipients if each.identity not in knowing], topic=_topic(incident))
    incident.told = sorted({*incident.told, *(each.pk for each in recipients)})
    incident.save()


def _close_if_recovered(seen: Incident) -> None:
    """Recovery takes a call that has succeeded since the last failure. Silence alone is none."""
    now = timezone.now()
    success = failing.successes_since(seen.service_id, seen.function, seen.failed_at).first()
    if success is None or _failures_since(seen, success.started_at).exists():
        return
    if not _has_calmed(seen, now):
        return
    with transaction.atomic():
        still_open = Incident.objects.filter(pk=seen.pk, failed_at=seen.failed_at, recovered_at=None)
        incident = still_open.select_for_update(of=["self"]).select_related("service").first()
        if incident is None:
            return
        incident.recovered_at = incident.counts_from = now
        incident.save()
        told = audience_of(incident.service_id).filter(pk__in=incident.told)
        queue(_recovered_notice(incident, success), told, topic=_topic(incident))


def _has_calmed(incident: Incident, now: datetime) -> bool:
    calm_from = now - CALM[min(incident.relapses, len(CALM) - 1)]
    if incident.failed_at > calm_from:
        return False
    if not _failures_since(incident, calm_from).exists():
        return True
    # A busy function is never without a failure, and its open incident would silence the next outage.
    for rule in AlertRule.objects.filter(recipients__in=incident.told).distinct():
        if _failures_since(incident, now - timedelta(minutes=rule.minutes)).count() >= rule.failures:
            return False
    return True


def _failures_since(incident: Incident, since: datetime) -> QuerySet[Run]:
    return failing.failures_since(incident.service_id, incident.function, since)


def _failing_notice(
    rule: AlertRule, service: Service, function: str, count: int, cause: str, example: Run
) -> Notice:
    calls = f"{count:,} call{pluralize(count)}"
    within = f"{rule.minutes:,} minute{pluralize(rule.minutes)}"
    return new_notice(
        NoticeType.FAILING,
        service,
        f"{function} is failing",
        f"{calls} failed or had upstream trouble within {within}. The commonest cause: {cause}.",
        page=runs_page(function),
        agent=example.agent,
        function=function,
        run_id=str(example.run_id),
        failures=count,
        minutes=rule.minutes,
        cause=cause,
    )


def _recovered_notice(incident: Incident, success: Run) -> Notice:
    return new_notice(
        NoticeType.RECOVERED,
        incident.service,
        f"{incident.function} has recovered",
        "Its last call succeeded.",
        page=runs_page(incident.function),
        agent=success.agent,
        function=incident.function,
        run_id=str(success.run_id),
    )


def _topic(incident: Incident) -> str:
    return f"{incident.service_id}/{incident.function}"
