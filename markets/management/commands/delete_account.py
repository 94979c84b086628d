from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.models import User
from markets.personal_data.erasing import delete_account, organised_only_by


class Command(BaseCommand):
    help = "Erases an account, its bots and its journal. Its tournament forecasts stay, under a pseudonym."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"There is no account '{username}'.")
        abandoned = list(organised_only_by(user))
        delete_account(user, may_abandon=True)
        for tournament in abandoned:
            self.stderr.write(
                f"/t/{tournament.slug}/ now has no organiser. A superuser can appoint one on its Manage page."
            )
