from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.models import User
from accounts.services.tokens import revoke_tokens

MOST_BOTS, MOST_WITH_RETIRED = 20, 100


@transaction.atomic
def create_bot(owner: User, username: str) -> User:
    """Create a bot, which is its owner's primary one if they have no other that is active.

    A bot has no password: it acts only through tokens.
    """
    count = owner.bots.filter(is_active=True).count()
    if owner.owner_id or count >= MOST_BOTS or owner.bots.count() >= MOST_WITH_RETIRED:
        raise ValidationError(f"A person can have up to {MOST_BOTS} bots, or {MOST_WITH_RETIRED} with retired ones.")
    bot = User(username=username, owner=owner, is_primary_bot=count == 0)
    bot.set_unusable_password()
    bot.full_clean()
    bot.save()
    return bot


@transaction.atomic
def make_primary(bot: User) -> None:
    """Make this its owner's primary bot.

    That holds only in tournaments that it enters from now on, so nobody can pick a winner
    afterwards.
    """
    User.objects.filter(owner=bot.owner_id).update(is_primary_bot=False)
    User.objects.filter(pk=bot.pk).update(is_primary_bot=True)


@transaction.atomic
def rename_bot(bot: User, username: str) -> None:
    """Rename a bot. Tournaments that it has entered keep the name that is on its receipts."""
    bot.username = username
    bot.full_clean()
    bot.save(update_fields=["username"])


@transaction.atomic
def retire_bot(bot: User) -> None:
    """Deactivate a bot and revoke its tokens, keeping its forecasts.

    If it was the primary one, the owner's oldest other bot takes over.
    """
    revoke_tokens(bot.tokens.all())
    User.objects.filter(pk=bot.pk).update(is_active=False, is_primary_bot=False)
    working = User.objects.filter(owner=bot.owner_id, is_active=True).order_by("-is_primary_bot", "id")
    if successor := working.first():
        make_primary(successor)
