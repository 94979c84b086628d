from django.db import models


class SigningKey(models.Model):
    """The key that signs receipts and bundles.

    Its one row is in the database so that every host signs alike and every backup has it.
    """

    secret = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "The signing key"
