"""Registers each feature's pages in the admin."""

import markets.forecasts.admin
import markets.people.admin
import markets.questions.admin
import markets.tournaments.admin
import markets.venues.admin  # noqa: F401
