"""The names that hubs give to their folders, files and columns. Where there are several, the first is preferred."""

from markets.files.table import ROW

MODEL_OUTPUT, TARGET_DATA, METADATA = "model-output", "target-data", "model-metadata"
TASKS = "tasks.json"
CONFIG_FILES = (TASKS, "target-data.json")

OUTPUT_TYPE, OUTPUT_ID, VALUE = OUTPUT_COLUMNS = ("output_type", "output_type_id", "value")
MODEL, ROUND, END_DATE, AS_OF, ORACLE_VALUE = "model_id", "round_id", "target_end_date", "as_of", "oracle_value"
# What the hubverse's tools add when they join many models' output.
MODEL_COLUMNS = (MODEL, "team_abbr", "model_abbr")
USUAL_ROUND_COLUMNS = ("reference_date", "origin_date", "forecast_date", ROUND)
END_DATE_COLUMNS = (END_DATE, "target_date", "date")
VALUE_COLUMNS = (ORACLE_VALUE, "observation", VALUE)
LOCATION, LOCATION_NAME = "location", "location_name"
# Forecasts that differ only in these can be about one observation.
SAME_OBSERVATION = ("horizon", "scenario_id", *END_DATE_COLUMNS)

# The columns that the reader adds. No file's header can start as these do.
FILE, TASK, RUN, LENGTH, FORECAST = (f"{ROW} {name}" for name in ("file", "task", "run", "length", "forecast"))
VERSION, NEWEST, LIMIT = (f"{ROW} {name}" for name in ("version", "newest", "limit"))
