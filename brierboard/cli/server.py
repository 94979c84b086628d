"""The commands that run or administer an instance."""

import os
import secrets
import socket
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from brierboard.cli.bootstrap import start_django
from brierboard.folders import data_folder
from brierboard.serving import tether
from markets.domain.errors import Refused

Port = Annotated[int, typer.Option(min=1, max=65535)]


class Part(StrEnum):
    web = "web"
    worker = "worker"
    scheduler = "scheduler"


def serve(
    host: str = "127.0.0.1",
    port: Port = 8000,
    only: Annotated[Part | None, typer.Option(help="Run one part. Only web migrates.")] = None,
) -> None:
    """Migrate, then run the web server, the workers and their scheduler until Ctrl-C."""
    parts = [only] if only else list(Part)
    if Part.web in parts:
        _require_free_port(host, port)
        if host not in ("0.0.0.0", "::"):
            os.environ.setdefault("ALLOWED_HOSTS", host)
    _become_supervisor(parts, host, port, f"Brierboard is at http://{host}:{port}/")


def demo(port: Port = 8000) -> None:
    """Serve simulated tournaments from a data folder of their own."""
    _require_free_port("127.0.0.1", port)
    os.environ["BRIERBOARD_DATA_DIR"] = str(data_folder() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "BRIERBOARD_URL"):
        os.environ.pop(name, None)
    start_django()
    from django.db import connection

    from accounts.services.tokens import issue_token
    from brierboard.demo.seeding import seed_demo

    admin, slug = seed_demo()
    password = secrets.token_urlsafe(12)
    admin.set_password(password)
    admin.save()
    site = f"http://127.0.0.1:{port}"
    banner = (
        f"Brierboard demo, with simulated data in {data_folder()}\n\n"
        f"  Leaderboard  {site}/t/{slug}/\n"
        f"  Admin        {site}/admin/\n"
        f"  Username     {admin.username}\n"
        f"  Password     {password}\n"
        f"  API token    {issue_token(admin, 'demo')}\n\n"
        "Ctrl-C stops it."
    )
    connection.close()
    _become_supervisor(list(Part), "127.0.0.1", port, banner)


def _require_free_port(host: str, port: int) -> None:
    """Refuse a port that is in use. Granian would share it with another Granian, and each get half the requests."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise Refused(None, f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None


def _become_supervisor(parts: Sequence[str], host: str, port: int, banner: str) -> NoReturn:
    """Replace this process with a fresh one, which is safe to fork since no library has started threads in it."""
    environment = os.environ | {
        "BRIERBOARD_DATA_DIR": str(data_folder()),
        "DJANGO_SETTINGS_MODULE": "brierboard.settings",
        "CELERY_SKIP_CHECKS": "1",
        # The processes already fill the cores, and BLAS threads that spin would only take time from them.
        "OPENBLAS_NUM_THREADS": "1",
        tether.BANNER_VARIABLE: banner,
    }
    # The servers import from their working folder, where a stray `markets` or `scoring` could shadow ours.
    os.chdir(Path(__file__).parents[2])
    sys.stdout.flush()
    os.execve(sys.executable, [sys.executable, "-m", tether.__name__, host, str(port), *parts], environment)


def token(
    username: str,
    create: Annotated[bool, typer.Option("--create", help="Make the account if there is none.")] = False,
    admin: Annotated[bool, typer.Option("--admin", help="With --create: make it a superuser.")] = False,
) -> None:
    """Print a new API token."""
    start_django()
    from django.core.exceptions import ValidationError

    from accounts.models import User
    from accounts.services.tokens import issue_token

    user = User.objects.filter(username__iexact=username).first()
    if user is None and not create:
        raise Refused(None, f"There is no account '{username}'. Add --create to make it.")
    if user is None:
        user = User(username=username, is_staff=admin, is_superuser=admin)
        user.set_unusable_password()
        try:
            user.full_clean()
        except ValidationError as error:
            raise Refused(None, " ".join(error.messages)) from None
        user.save()
    elif admin and not user.is_superuser:
        # Anyone can sign up under a likely name, so this must not promote whoever did.
        raise Refused(None, f"'{username}' exists and is no superuser. Promote it in the admin, or use a new name.")
    elif not user.is_active:
        raise Refused(None, f"The account '{username}' is deactivated.")
    print(issue_token(user, "command line"))


def manage(context: typer.Context) -> None:
    """Run one of Django's commands, such as changepassword."""
    from django.core.management import execute_from_command_line

    start_django(migrate=False)
    execute_from_command_line(["brierboard manage", *context.args])
