"""The processes that `brierboard serve` runs."""
