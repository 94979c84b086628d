from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class SiteConfig(AppConfig):
    name = "brierboard"

    def ready(self) -> None:
        # Here and not in the package's __init__, so that `brierboard score` never loads Celery.
        from brierboard import celery, tasks
        from brierboard.importing.tasks import start_import_on_commit
        from brierboard.importing.uploads import import_queued
        from brierboard.notifications import webhooks
        from markets.storage import signals

        celery.start()
        import_queued.connect(start_import_on_commit)
        signals.preview_requested.connect(tasks.dispatch_on_commit)
        signals.questions_published.connect(webhooks.announce_opened)
        signals.questions_resolved.connect(webhooks.announce_resolved)
        signals.board_published.connect(webhooks.announce_published)


class OrganiserAdminConfig(admin_apps.AdminConfig):
    default_site = "brierboard.admin_site.OrganiserSite"
