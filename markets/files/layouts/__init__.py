"""The file layouts. To add one, write its file and list it here: docs/architecture.md has the steps."""

from markets.files.layouts.base import Layout
from markets.files.layouts.column_per_option import ColumnPerOption
from markets.files.layouts.fatebook import Fatebook
from markets.files.layouts.forecastbench import ForecastBench
from markets.files.layouts.general import ColumnPerForecaster, Journal, QuestionsAlone, RowPerForecast, RowPerPerson
from markets.files.layouts.hubverse import Hubverse
from markets.files.layouts.metaculus import Metaculus

# The first that recognises the input reads it. So exports, with their exact headers, come before the general ones.
LAYOUTS: tuple[Layout, ...] = (
    Hubverse(),
    ForecastBench(),
    Metaculus(),
    Fatebook(),
    ColumnPerOption(),
    RowPerPerson(),
    RowPerForecast(),
    Journal(),
    ColumnPerForecaster(),
    QuestionsAlone(),
)
