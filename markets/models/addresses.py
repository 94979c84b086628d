from typing import Any

from django.core.validators import RegexValidator, slug_re
from django.db import models

MALFORMED_ADDRESS = "An address has only the letters A to Z, digits, hyphens and underscores, and no spaces."


class AddressField(models.SlugField):
    """A slug that every form and message calls an address. To migrations it is a plain `SlugField`."""

    default_validators = [RegexValidator(slug_re, MALFORMED_ADDRESS)]
    default_error_messages = {"unique": "That address is taken."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.verbose_name = "address"

    def deconstruct(self) -> Any:
        name, _, args, kwargs = super().deconstruct()
        return name, "django.db.models.SlugField", args, kwargs

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        kwargs.setdefault("error_messages", {"invalid": MALFORMED_ADDRESS})
        return super().formfield(*args, **kwargs)
