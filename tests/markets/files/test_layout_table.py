"""What must hold for every layout. A new one needs a sample here."""

import importlib
import io
import json
import pkgutil
import zipfile
from inspect import isabstract

import pytest

from markets.domain.terms import Terms
from markets.files import layouts
from markets.files.dataset import QuestionRow
from markets.files.decoding.sources import InputFile
from markets.files.layouts.base import Layout, TableLayout
from markets.files.reader import ALL_LAYOUTS, gather_input, read_dataset, read_input
from tests.harness.samples import ROOT


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name if "." in name else f"{name}.csv", text)
    return packed.getvalue()


RAIN = {
    "id": "rain",
    "source": "infer",
    "forecast": 0.8,
    "resolved": True,
    "resolved_to": 1,
    "resolution_date": "2024-02-01",
}
YES_OR_NO = {"task_ids": {}, "output_type": {"pmf": {"output_type_id": {"required": ["no", "yes"]}}}}
# Each has a question that resolved yes, and a forecast.
SAMPLES = {
    "AuditBundle": (ROOT / "tests/released/bundle-1.zip").read_bytes(),
    "Hubverse": zipped(
        **{
            "model-output/ann/2024-01-06-ann": "reference_date,output_type,output_type_id,value\n"
            "2024-01-06,pmf,no,0.2\n2024-01-06,pmf,yes,0.8\n",
            "target-data/oracle-output": "output_type,output_type_id,oracle_value\npmf,no,0\npmf,yes,1\n",
            "hub-config/tasks.json": json.dumps({"rounds": [{"model_tasks": [YES_OR_NO]}]}),
        }
    ),
    "ForecastBench": zipped(
        **{
            kind: json.dumps({"forecast_due_date": "2024-01-06", "model": "ann", kind: [RAIN]})
            for kind in ("questions", "resolutions", "forecasts")
        }
    ),
    "Metaculus": zipped(
        question_data="Question ID,Question Title,Question Type,Open Time,Scheduled Close Time,Resolution,"
        "Resolution Known Time,Question Weight\n1,Rain,binary,2024-01-01,2024-01-11,yes,2024-01-12,1\n",
        forecast_data="Question ID,Forecaster ID,Forecaster Username,Start Time,End Time,Probability Yes\n"
        "1,7,ann,2024-01-02,,0.8\n",
    ),
    "Fatebook": b"Question title,Forecast created by,Forecast (scale = 0-1),Forecast created at,Question created by,"
    b"Question created at,Question resolve by,Resolution,Resolved at,Question notes\n"
    b"Rain,ann,0.8,2024-01-02,ann,2024-01-01,2024-01-11,YES,2024-01-12,\n",
    "Mapped": zipped(
        forecasts="forecaster,question,forecast\nann,Rain,0.8\n", questions="question,outcome\nRain,yes\n"
    ),
}
KNOWN = {"Rain": QuestionRow(Terms("Rain"))}


def name_of(layout):
    return type(layout).__name__


every_layout = pytest.mark.parametrize("layout", ALL_LAYOUTS, ids=name_of)


def test_every_layout_that_is_written_is_in_the_table_and_has_a_sample():
    written = {
        name
        for module in pkgutil.iter_modules(layouts.__path__, f"{layouts.__name__}.")
        for name, value in vars(importlib.import_module(module.name)).items()
        if isinstance(value, type) and issubclass(value, Layout) and not isabstract(value)
    }
    assert sorted(map(name_of, layouts.LAYOUTS)) == sorted(written)
    assert sorted(map(name_of, ALL_LAYOUTS)) == sorted(SAMPLES)


def test_a_layout_with_a_part_missing_cannot_be_made():
    class Unfinished(TableLayout):
        def recognises(self, given):
            return True

    with pytest.raises(TypeError, match="arrange"):
        Unfinished()


@every_layout
def test_it_is_the_first_to_recognise_its_sample_and_reads_it(layout):
    given = gather_input(InputFile("sample", SAMPLES[name_of(layout)]), known=KNOWN, layouts=ALL_LAYOUTS)
    assert next(each for each in ALL_LAYOUTS if each.recognises(given)) is layout
    dataset = layout.read(given)
    assert "yes" in [row.outcome for row in dataset.questions]
    assert len(dataset.log)
    assert dataset.notes[0].startswith("Read ")


@every_layout
def test_a_zip_is_unpacked_once(layout, monkeypatch):
    unpacked, unpack = [], InputFile.unpack
    monkeypatch.setattr(InputFile, "unpack", lambda source: unpacked.append(source) or unpack(source))
    source = InputFile("sample", SAMPLES[name_of(layout)])
    read_input(source, known=KNOWN)
    assert unpacked == ([source] if source.is_zip else [])


def test_a_zip_given_as_the_questions_supplies_its_questions():
    forecasts = InputFile("f", b"forecaster,question,forecast\nbo,Rain,0.3\n")
    [row] = read_dataset(forecasts, InputFile("q", SAMPLES["Mapped"])).questions
    assert row.outcome == "yes"


def test_a_forecasters_name_does_not_change_the_report():
    [report, *_] = read_dataset(InputFile("f", b"Claim,exporter,outcome\nRain,0.8,yes\n")).notes
    assert "Took 'Claim' as question" in report
