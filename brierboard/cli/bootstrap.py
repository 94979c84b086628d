import os


def start_django(migrate: bool = True) -> None:
    import django
    from django.core.management import call_command
    from django.db import OperationalError

    from markets.errors import Refused

    os.environ["DJANGO_SETTINGS_MODULE"] = "brierboard.settings"
    django.setup()
    if migrate:
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        except OperationalError as error:
            raise Refused(None, f"Cannot use the database: {error}") from None
