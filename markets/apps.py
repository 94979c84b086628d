from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class MarketsConfig(AppConfig):
    name = "markets"
    verbose_name = "Tournaments"

    def ready(self) -> None:
        from accounts.signup import invitation_checked, signed_up
        from markets.models import triggers
        from markets.people.views.invitations import holds_invitation, join_on_signing_up
        from markets.record.entries import record_retagging
        from markets.storage import signals

        invitation_checked.connect(holds_invitation)
        signed_up.connect(join_on_signing_up)
        signals.frozen_question_retagged.connect(record_retagging)
        pre_migrate.connect(triggers.before_migrating, sender=self)
        post_migrate.connect(triggers.after_migrating, sender=self)
