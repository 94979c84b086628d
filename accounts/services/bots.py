from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.models import User

MOST_BOTS = 20


@transaction.atomic
def create_bot(owner: User, username: str) -> User:
    """A bot has no password: it acts only through tokens. An owner's first is their primary one."""
    count = owner.bots.count()
    if owner.owner_id or count >= MOST_BOTS:
        raise ValidationError(f"A person can have up to {MOST_BOTS} bots, and a bot none.")
    bot = User(username=username, owner=owner, is_primary_bot=count == 0)
    bot.set_unusable_password()
    bot.full_clean()
    bot.save()
    return bot


@transaction.atomic
def make_primary(bot: User) -> None:
    """This holds in tournaments that the bot enters from now on, so nobody can pick a winner afterwards."""
    User.objects.filter(owner=bot.owner_id).update(is_primary_bot=False)
    User.objects.filter(pk=bot.pk).update(is_primary_bot=True)
