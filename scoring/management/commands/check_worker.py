from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from scoring.pipeline.rescoring import seconds_since_sweep

PATIENCE_SECONDS = 120


class Command(BaseCommand):
    help = "Fails unless a worker has lately run the scheduler's sweep, which shows that both are alive."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if seconds_since_sweep() > settings.SWEEP_SECONDS + PATIENCE_SECONDS:
            raise CommandError("No sweep has run lately. Are the worker and the scheduler running?")
