from django.db import models
from django.utils import timezone

from accounts.models import User


class SigningKey(models.Model):
    """One row. It is in the database so that every host signs alike and every backup has it."""

    secret = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "The signing key"


class Upload(models.Model):
    """Files held between an import's preview and its confirmation, which may reach different hosts."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    forecasts_name = models.CharField(max_length=255)
    forecasts = models.BinaryField()
    questions_name = models.CharField(max_length=255, blank=True)
    questions = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "import files"

    def __str__(self) -> str:
        return self.forecasts_name
