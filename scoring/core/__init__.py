"""The mathematics of a board, on arrays: no Django and no I/O.

`Batch.score` turns questions and forecasts into per-question `Results`; `build_standings` turns
those into a board. The worker keeps the results in between, so it only rescores what changed.
"""
