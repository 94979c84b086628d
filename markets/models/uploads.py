from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User


class Upload(models.Model):
    """An import from the admin, from its preview to its report. Each step may reach a different host."""

    class State(models.TextChoices):
        DRAFT = "draft"
        QUEUED = "queued"
        DONE = "done"

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    # What was chosen on the page, by the name of each field.
    settings = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    # A digest of the effect that its preview showed.
    previewed = models.CharField(max_length=64, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    progress = models.CharField(max_length=200, blank=True)
    # Lines that say what was imported or, on a draft, why nothing was.
    report = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "import files"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:markets_upload", args=[self.pk])


class UploadedFile(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    holds_questions = models.BooleanField(default=False)
    content = models.BinaryField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name
