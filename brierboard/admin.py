"""Registers the admin pages of the features that live here."""

import brierboard.importing.admin.uploads
import brierboard.notifications.admin  # noqa: F401
