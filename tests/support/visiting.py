"""What people do in the console, through its pages."""

import base64
import hmac
import re
import time
from urllib.parse import urlsplit

from django.test import Client

from functions_app.models import AuditEntry, Membership, Role, User
from tests.support.api_agent import eventually
from tests.support.cast import PASSWORD

NEW_PASSWORD = "another long password"


def shown_link(response):
    return urlsplit(re.search(r'<pre id="link"[^>]*>(.*?)</pre>', response.text)[1]).path


def mailed_link(mail_server, number=1):
    eventually(lambda: len(mail_server.messages) >= number)
    return urlsplit(re.search(r"http\S+", mail_server.messages[number - 1].get_content())[0]).path


def invite(admin, email, role=Role.EDITOR):
    return admin.send("/settings/members/invite/", email=email, role=role.value)


def join(admin, email, role=Role.EDITOR):
    """A new browser that has redeemed a link which the admin was shown."""
    browser = Client()
    assert browser.post(shown_link(invite(admin, email, role)), {"password": PASSWORD}).status_code == 302
    return browser


def sign_in(email, password=PASSWORD):
    browser = Client()
    browser.answer = browser.post("/accounts/login/", {"login": email, "password": password})
    return browser


def signed_in(browser):
    return browser.get("/accounts/").status_code == 200


def confirm(browser, password=PASSWORD):
    assert browser.post("/accounts/confirm/", {"password": password}).status_code == 302


def reset_password(link, password=NEW_PASSWORD):
    browser = Client()
    return browser.post(browser.get(link).url, {"password1": password, "password2": password})


def manage(admin, email, change):
    return admin.post(f"/platform/users/{User.objects.get(email=email).pk}/{change}/")


def member_page(email, verb):
    return f"/settings/members/{Membership.objects.get(service__slug='acme', user__email=email).pk}/{verb}/"


def roles(email):
    return dict(Membership.objects.filter(user__email=email).values_list("service__slug", "role"))


def audited(email):
    return list(AuditEntry.objects.filter(subject=email).order_by("pk").values_list("action", flat=True))


def app_code(key, steps_ahead=0):
    """What an authenticator app shows: RFC 6238."""
    counter = int(time.time()) // 30 + steps_ahead
    mac = hmac.digest(base64.b32decode(key), counter.to_bytes(8), "sha1")
    return f"{(int.from_bytes(mac[mac[-1] & 15 :][:4]) & 0x7FFFFFFF) % 10**6:06}"


def shown_key(browser):
    return re.search(r'<pre id="key"[^>]*>(\w+)', browser.get("/accounts/two-factor/on/").text)[1]


def shown_codes(response):
    return re.search(r'<pre id="codes">(.*?)</pre>', response.text, re.S)[1].split()


def turn_on_two_factor(browser):
    """Gives the app's key and the recovery codes."""
    confirm(browser)
    key = shown_key(browser)
    return key, shown_codes(browser.post("/accounts/two-factor/on/", {"code": app_code(key)}, follow=True))
