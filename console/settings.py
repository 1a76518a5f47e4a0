"""Django's settings. Operators change them through AIRSCRIPT_* variables: see docs/settings.md."""

from pathlib import Path

from console import environment
from console.databases import database_settings
from console.logs import log_settings
from console.oidc import oidc_providers
from functions_app.limits import limits
from functions_app.outbound.mail import mail_settings

_package = Path(__file__).parent
# A wheel carries the templates and static files inside this package; a checkout has them beside it.
_assets = _package / "_assets"
if not _assets.is_dir():
    _assets = _package.parent
_public = environment.public_url()

DATA_DIR = environment.data_folder()
SECRET_KEY = environment.secret_key(DATA_DIR)
VAULT_KEYS = environment.vault_keys()
VAULT_KEY_FILE = DATA_DIR / "vault.keys"
EMBEDDING_MODEL = environment.embedding_model()
MODELS_DIR = DATA_DIR / "models"

DEBUG = False
PUBLIC_URL = ""
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = []
if _public and _public.hostname:
    PUBLIC_URL = _public.geturl()
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_URL)
    if ":" in _public.hostname:  # an IPv6 address
        ALLOWED_HOSTS.append(f"[{_public.hostname}]")
    else:
        ALLOWED_HOSTS.append(_public.hostname)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
# Cookies ignore ports, so Django's default names would clash with any other project on loopback.
SESSION_COOKIE_NAME = "airscript_session"
CSRF_COOKIE_NAME = "airscript_csrf"
CSRF_FAILURE_VIEW = "console.pages.errors.csrf_failure"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits().request_bytes
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

INSTALLED_APPS = [
    "console",
    "functions_app",
    "vault",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_ace",
    "django_htmx",
    "heroicons",
    "template_partials",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "console.middleware.BrowserMiddleware",
    "console.middleware.TimeZoneMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "console.middleware.SignInMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "console.middleware.ActorMiddleware",
    "console.middleware.RepeatMiddleware",
]
ROOT_URLCONF = "console.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "console.templatetags.console",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "console.pages.layout.navigation",
            ],
        },
    }
]
FORM_RENDERER = "console.pages.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
# Served from where they are installed, so there is no collectstatic step.
SERVESTATIC_USE_FINDERS = True

DATABASES = {"default": database_settings(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In the database, so that all processes count the same failed sign-ins.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "console_cache",
        # At the default of 300, guesses at other addresses would push an account's count out.
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

AUTH_USER_MODEL = "functions_app.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "console.accounts.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_REAUTHENTICATION_METHODS = {"password", "mfa"}
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _public.scheme if _public else "http"
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
MFA_ADAPTER = "console.pages.accounts.two_factor.TwoFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_TOTP_ISSUER = "AirScript Console"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "console.pages.accounts.single_sign_on.SingleSignOnAdapter"
SOCIALACCOUNT_PROVIDERS = oidc_providers()

globals().update(mail_settings())

TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = log_settings()
METRICS_TOKEN = environment.metrics_token()
TRUSTED_PROXIES = environment.trusted_proxies()
