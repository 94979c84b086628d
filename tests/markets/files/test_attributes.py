import pytest

from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from tests.harness.hubs import make_hub, write

FORECASTS = "model,question,forecast,outcome\nbig,rain,0.8,yes\nbig,snow,0.3,no\nsmall,rain,0.6,yes\n"


def read(options=None, **files):
    return read_dataset([InputFile(f"{name}.csv", text.encode()) for name, text in files.items()], options=options)


def attributes_in(dataset):
    return {person.name: person.attributes for person in dataset.forecasters}


def test_a_table_of_models_is_read_beside_the_forecasts_or_in_their_folder(tmp_path):
    listing = "team;Model;Cut-off;cost\nRed;BIG;2024-06;1,5\nBlue;absent;NA;\n"
    write(tmp_path / "models.csv", listing)
    write(tmp_path / "answers.csv", FORECASTS)
    for dataset in (read(answers=FORECASTS, models=listing), read_dataset(InputFile.at(tmp_path))):
        assert attributes_in(dataset) == {
            "big": {"team": "Red", "knowledge_cutoff": "2024-06", "cost": 1.5},
            "small": {},
        }
        assert "Left out 1 with no forecast here: 'absent'." in dataset.notes[-1]
        assert "did not read" not in " ".join(dataset.notes)


def test_a_fault_in_that_table_is_named_and_can_be_skipped():
    files = {"answers": FORECASTS, "forecasters": "name,cost\nbig,dear\nsmall,2\n"}
    with pytest.raises(InputError, match=r"forecasters.csv, row 2: 'cost' is a number"):
        read(**files)
    assert attributes_in(read(ReadOptions(skip_bad_rows=True), **files)) == {"big": {}, "small": {"cost": 2}}


def test_a_file_of_forecasts_may_be_called_models():
    more = "model,question,forecast,outcome\nann,rain,0.5,yes\n"
    assert list(attributes_in(read(models=FORECASTS))) == ["big", "small"]
    assert list(attributes_in(read(models=FORECASTS, people=more))) == ["big", "small", "ann"]


def test_a_column_is_an_attribute_only_if_it_is_the_same_in_all_of_a_forecasters_rows():
    rows = "big,Acme,0.1,rain,0.8,yes\nBig,,0.2,snow,0.3,no\nsmall,Shed,0.1,rain,0.6,yes\n"
    dataset = read(answers=f"model,organization,cost,question,forecast,outcome\n{rows}")
    assert attributes_in(dataset) == {"big": {"organisation": "Acme"}, "small": {"organisation": "Shed"}}
    assert "Ignored the column(s) 'cost'." in dataset.notes[0]


def test_a_hubs_metadata_gives_each_models_team_and_a_broken_file_stops_nobody(tmp_path):
    hub = make_hub(tmp_path)
    write(hub / "model-metadata/a-arima.yml", 'team_name: "Team A"\nmodel_contributors: [{name: A}]\n')
    write(hub / "model-metadata/b-seir.yaml", "team_name: [unclosed\n")
    dataset = read_dataset(InputFile.at(hub))
    assert attributes_in(dataset) == {"a-arima": {"organisation": "Team A"}, "b-seir": {}, "hub-baseline": {}}
    assert "Could not read 1 file(s) in model-metadata." in dataset.notes


@pytest.mark.parametrize(
    "header",
    [
        "model",
        "api_base",
        "Base URL",
        "API key env",
        "Token",
        "api-key",
        "OPENAI_API_KEY",
        "Password",
        "openai_key",
        "HF token",
    ],
)
def test_how_to_reach_a_model_is_never_an_attribute(header):
    dataset = read(answers=FORECASTS, models=f"name,{header},max tokens,cost per token\nbig,hush,100,2\n")
    assert attributes_in(dataset)["big"] == {"max tokens": "100", "cost per token": "2"}


def test_an_attribute_with_two_values_is_not_taken_for_a_side_or_a_forecast():
    rows = "big,2025-01,0.2,no,rain,0.7,yes\nsmall,2025-02,0.9,yes,rain,0.6,yes\nbig,2025-01,0.2,no,snow,0.6,no\n"
    dataset = read(answers=f"model,cutoff,attribute:p,attribute:won,question,forecast,outcome\n{rows}")
    assert attributes_in(dataset) == {
        "big": {"knowledge_cutoff": "2025-01", "p": "0.2", "won": "no"},
        "small": {"knowledge_cutoff": "2025-02", "p": "0.9", "won": "yes"},
    }


def test_a_fault_in_a_name_beside_attributes_is_named():
    rows = f"big,1,rain,0.7,yes\n{'x' * 201},1,snow,0.6,yes\n"
    with pytest.raises(InputError, match="over the limit of 200 characters"):
        read(answers=f"forecaster,attribute:samples,question,forecast,outcome\n{rows}")
