from allauth.account.models import EmailAddress
from django.db import transaction

from accounts.models import User


def unconfirmed_address(user: User) -> EmailAddress | None:
    return EmailAddress.objects.filter(user=user, verified=False).order_by("-primary", "id").first()


@transaction.atomic
def propose_address(user: User, email: str) -> EmailAddress:
    """Give the user a new unconfirmed address, in place of any earlier unconfirmed one.

    The earlier one goes because a mistyped address could still be sent a password reset.
    """
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    earlier = unconfirmed_address(user)
    address, _ = EmailAddress.objects.get_or_create(user=user, email=email.lower())
    if earlier and earlier != address:
        earlier.delete()
    address.set_as_primary(conditional=True)
    return address
