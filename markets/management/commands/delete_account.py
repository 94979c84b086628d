from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.models import User
from markets.services.personal_data import delete_account


class Command(BaseCommand):
    help = "Erases an account, its bots and its journal. Its tournament forecasts stay, under a pseudonym."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"There is no account '{username}'.")
        delete_account(user)
