"""Registers the admin pages of the features that live here."""

import brierboard.notifications.admin  # noqa: F401
