"""Every setting comes from the environment; docs/operations.md lists them."""

import ssl
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from brierboard.folders import data_folder, private_file, read_or_create_secret

env = environ.Env()
DATA_DIR = data_folder()

DEBUG = env.bool("BRIERBOARD_DEBUG", False)
SECRET_KEY = env.str("SECRET_KEY", "") or read_or_create_secret(DATA_DIR / "secret-key")

SITE_URL = env.str("BRIERBOARD_URL", "").rstrip("/")
ALLOWED_HOSTS = [host.strip() for host in env.list("ALLOWED_HOSTS", default=[])]
ALLOWED_HOSTS += ["localhost", "127.0.0.1", "[::1]"]
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
    # Under a year, which is too short for browsers' preload lists: getting on one is the operator's choice.
    SECURE_HSTS_SECONDS = env.int("BRIERBOARD_HSTS_SECONDS", 180 * 86_400)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "brierboard.apps.SiteConfig",
    "brierboard.apps.OrganiserAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "accounts",
    "markets",
    "scoring",
]
MIDDLEWARE = [
    "brierboard.web.logs.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    # After WhiteNoise, so that static files stay cached.
    "brierboard.web.middleware.forbid_storing",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "brierboard.web.health.CommonMiddlewareExceptForProbes",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "brierboard.web.middleware.limit_requests",
    "brierboard.web.middleware.limit_reading",
    # Outside the messages, whose cookie is part of the redirect that it remembers.
    "brierboard.web.forms.once.OnceMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "brierboard.web.forms.unsent.keep_typed_text",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    # Errors reach middleware from the bottom up, so this sees only those that the two below have left.
    "accounts.single_sign_on.ProviderFailureMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "brierboard.web.middleware.OutageMiddleware",
]
ROOT_URLCONF = "brierboard.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "brierboard.web.context.site",
            ]
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
CSRF_FAILURE_VIEW = "brierboard.web.forms.unsent.csrf_failure"
STATIC_URL = "/static/"
# Served from the installed packages, so there is no collectstatic step to forget.
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "brierboard.formats"

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": private_file(DATA_DIR / "brierboard.sqlite3"),
        }
    }
USES_SQLITE = "sqlite" in DATABASES["default"]["ENGINE"]
LOCK_SECONDS = 60
# How many requests of each kind one web process works on at once.
REQUESTS_AT_ONCE = {"forecasts": 4, "writes": 4, "reads": 3, "large reads": 1}
if USES_SQLITE:
    # A transaction that took the write lock late could not wait for it, and would fail as "locked".
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": LOCK_SECONDS,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
else:
    DATABASES["default"]["ENGINE"] = "brierboard.postgresql"
    # The rest are for probes, and for requests that are on their way into a queue or looking for a worker's result.
    POOL = {"min_size": 1, "max_size": sum(REQUESTS_AT_ONCE.values()) + 3, "timeout": 10}
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = POOL
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    # Login rate limits live here, so they hold across processes and hosts, and when Redis is away.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "pages": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": "pages", "TIMEOUT": 3600},
    "memory": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "LOCATION": "memory",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

SIGNUP = env.str("BRIERBOARD_SIGNUP", "open")
if SIGNUP not in ("open", "invited", "closed"):
    raise ImproperlyConfigured(f"BRIERBOARD_SIGNUP is open, invited or closed, not '{SIGNUP}'.")
ACCOUNT_ADAPTER = "accounts.signup.SignupAdapter"
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Brierboard] "
ACCOUNT_FORMS = {"reset_password": "accounts.mail.ResetForm"}
# Sign-up takes an email address that is in use, since refusing it would tell anyone who has an account.
ACCOUNT_PREVENT_ENUMERATION = "strict"
ACCOUNT_SESSION_REMEMBER = True
# A class of sixty shares one address, so each limit on an address leaves them all several tries.
# The limits on a key, which is a username or an email address, are the ones that protect an account.
ACCOUNT_RATE_LIMITS = {
    "signup": "300/m/ip",
    "login": "360/m/ip",
    # The key comes first, so that tries at a name that is already locked use up nothing of the address's share.
    "login_failed": "5/5m/key,300/10m/ip",
    "reset_password": "5/m/key,120/5m/ip",
    "reset_password_from_key": "300/m/ip",
}
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("BRIERBOARD_PROXIES", 1 if SITE_URL.startswith("https://") else 0)

SENDS_EMAIL = bool(env.str("EMAIL_URL", ""))
globals().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
EMAIL_TIMEOUT = 10
REMINDER_SECONDS = env.float("BRIERBOARD_REMINDER_SECONDS", 900)
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", f"Brierboard <brierboard@{urlsplit(SITE_URL).hostname or 'localhost'}>")

# People choose the name that the boards will show, and do not get their real one by surprise.
SOCIALACCOUNT_AUTO_SIGNUP = False
SOCIALACCOUNT_ADAPTER = "accounts.single_sign_on.SingleSignOnAdapter"
# This only locates the discovery document. Tokens are checked against the issuer that it names, slash and all.
OIDC_ISSUER = env.str("OIDC_ISSUER", "").strip().rstrip("/")
if OIDC_ISSUER:
    OIDC_APP = {
        "provider_id": "sso",
        "name": env.str("OIDC_NAME", "Single sign-on"),
        "client_id": env.str("OIDC_CLIENT_ID"),
        "secret": env.str("OIDC_CLIENT_SECRET"),
        "settings": {"server_url": OIDC_ISSUER},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"OAUTH_PKCE_ENABLED": True, "SCOPE": ["openid"], "APPS": [OIDC_APP]}}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "connect-src")},
        "img-src": ["'self'", "data:"],
        # Browsers apply this to the redirects of single sign-on too, which can cross several hosts.
        "form-action": ["'self'", *([f"{urlsplit(OIDC_ISSUER).scheme}:"] if OIDC_ISSUER else [])],
    }
}

API_REQUESTS_PER_MINUTE = env.int("BRIERBOARD_REQUESTS_PER_MINUTE", 6000)
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["accounts.api.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
    "DEFAULT_THROTTLE_CLASSES": ["accounts.api.PerMinuteThrottle"],
    "DEFAULT_PARSER_CLASSES": ["markets.web.api.protocol.BoundedJsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "markets.web.api.protocol.Pagination",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "brierboard.web.openapi.Schema",
    "EXCEPTION_HANDLER": "markets.web.api.errors.handle_exception",
    "NUM_PROXIES": ALLAUTH_TRUSTED_PROXY_COUNT,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Brierboard",
    "DESCRIPTION": "Submit forecasts, resolve questions and read leaderboards.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object]
if env.str("REDIS_URL", ""):
    CELERY_BROKER_URL = env.str("REDIS_URL")
    if urlsplit(CELERY_BROKER_URL).scheme == "rediss":
        # Left to itself, kombu accepts any certificate. The address's own ssl_ options take the place of this.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    # Without these, queueing a task blocks a request for over 30 seconds when Redis hangs.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_timeout": 1, "socket_connect_timeout": 1}
else:
    CELERY_BROKER_TRANSPORT = "brierboard.serving.broker:Transport"
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(DATA_DIR / "queue")}
    # On a polled broker, Celery's child processes share a lock, and one that is killed holding it stops the rest.
    CELERY_WORKER_POOL = "solo"
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_ACKS_LATE = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# No limit. A worker at its limit stops reading, so if Redis died then, it would never notice nor reconnect.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_CONCURRENCY = 1 if USES_SQLITE else env.int("BRIERBOARD_WORKERS", 2)
# A rescore that is cut off keeps the results that it has stored, and the next one carries on from them.
SCORING_SECONDS = env.float("BRIERBOARD_SCORING_SECONDS", 300)
SWEEP_SECONDS = env.float("BRIERBOARD_SWEEP_SECONDS", 10)
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": 1 if task == "release" else SWEEP_SECONDS, "options": {"expires": 60}}
    for task in ("sweep", "tidy", "dispatch", "remind", "release")
}
# Each queue has a worker of its own in `brierboard.serving.parts`.
CELERY_TASK_ROUTES = {
    task: {"queue": queue}
    for queue, tasks in {
        "celery": ["rescore", "sweep"],
        "outbound": ["tidy", "dispatch", "remind", "release", "run_job", "mail_invitations"],
        "imports": ["import"],
        "reports": ["report", "crowd"],
        "exports": ["export"],
    }.items()
    for task in tasks
}
# The schedule needs no memory of past runs, so it has no file to be corrupted by a crash.
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"

POLL_SECONDS = env.float("BRIERBOARD_POLL_SECONDS", 300)
FETCH_SECONDS = 10
ALLOWED_OUTBOUND_HOSTS = [host.strip().lower() for host in env.list("BRIERBOARD_ALLOW_HOSTS", default=[])]
MARKET_APIS = {
    "manifold": env.str("BRIERBOARD_MANIFOLD_API", "https://api.manifold.markets/v0"),
    "polymarket": env.str("BRIERBOARD_POLYMARKET_API", "https://gamma-api.polymarket.com"),
    "kalshi": env.str("BRIERBOARD_KALSHI_API", "https://external-api.kalshi.com/trade-api/v2"),
}

METRICS_TOKEN = env.str("BRIERBOARD_METRICS_TOKEN", "")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "brierboard.web.logs.JsonFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": env.str("BRIERBOARD_LOG_LEVEL", "WARNING")},
    "loggers": {"django": {"handlers": []}, "django.request": {"level": "ERROR"}},
}
