"""The file layouts. To add one, write its file and list it here: docs/architecture.md has the steps."""

from markets.files.layouts.base import Layout
from markets.files.layouts.fatebook import Fatebook
from markets.files.layouts.forecastbench import ForecastBench
from markets.files.layouts.hubverse import Hubverse
from markets.files.layouts.mapped import Mapped
from markets.files.layouts.metaculus import Metaculus

# The first that recognises the input reads it, and the last takes any table.
LAYOUTS: tuple[Layout, ...] = (Hubverse(), ForecastBench(), Metaculus(), Fatebook(), Mapped())
