"""What `brierboard score` is timed against: the same point scores, in pandas, with no checks or statistics."""

import sys

import pandas as pd

questions = pd.read_csv(sys.argv[2], index_col="question", parse_dates=["opens_at", "closes_at", "known_at"])
questions["end"] = questions[["closes_at", "known_at"]].min(axis=1)
questions["window"] = questions.closes_at - questions.opens_at
questions["y"] = (questions.outcome == "yes").astype(float)
questions["baseline_loss"] = (questions.baseline - questions.y) ** 2
weight = (questions.end - questions.opens_at) / questions.window

rows = pd.read_csv(sys.argv[1], dtype={"forecaster": "category"})
rows["submitted_at"] = pd.to_datetime(rows.submitted_at, format="ISO8601")
rows = rows.join(questions, on="question")
rows = rows[rows.submitted_at < rows.end].sort_values("submitted_at", kind="stable")
rows["begin"] = rows.submitted_at.clip(lower=rows.opens_at)
until = rows.groupby(["forecaster", "question"], observed=True, sort=False).begin.shift(-1).fillna(rows.end)
rows["excess"] = (until - rows.begin) / rows.window * ((rows.forecast - rows.y) ** 2 - rows.baseline_loss)
scores = (rows.groupby("forecaster", observed=True).excess.sum() + weight @ questions.baseline_loss) / weight.sum()
scores.sort_values().to_csv(sys.stdout)
