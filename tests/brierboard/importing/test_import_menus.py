from brierboard.importing.admin.page import build_sheets
from markets.files.decoding.sources import InputFile
from markets.files.layouts.given import Given
from markets.files.options import ReadOptions


def test_a_column_of_attributes_is_not_called_unused():
    text = b"model,question,forecast,organisation,mood\nbig,rain,0.8,Acme,calm\nbig,snow,0.3,Acme,glum\n"
    [sheet] = build_sheets(Given([InputFile("answers.csv", text)], [], ReadOptions(is_import=True), {}, []))
    labels = {menu.subject: menu.options[menu.value] for menu in sheet.menus}
    assert (labels["organisation"], labels["mood"]) == ("About the forecaster", "Not used")
