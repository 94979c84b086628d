import io

import pytest
from openpyxl import Workbook

from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.rosters import read_roster

ANN, BO = ("ann@example.org", "Ann Müller", "007", "Red"), ("bo@example.org", "Bo Li", "1.50", "")
TABLE = "email,name,id,team\nann@example.org,Ann Müller,007,Red\nbo@example.org,Bo Li,1.50,\n"


def people(data):
    data = data.encode() if isinstance(data, str) else data
    return [tuple(person[1:]) for person in read_roster(InputFile("list.csv", data)).people]


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        "Class 4b,,,\n\n" + TABLE + ",,,\n",
        TABLE.partition("\n")[2],
        TABLE.partition("\n")[2].replace(",", "\t"),
        "First name,Surname,ID number,Email address,Groups,Grade\n"
        "Ann,Müller,007,ann@example.org,Red,A\nBo,Li,1.50,mailto:bo@example.org,n/a,B\n",
        "#,Student #,LastFirst,Student_Email,Team\n1,007,Ann Müller,ann@example.org,Red\n2,1.50,Bo Li,bo@example.org,",
        "Student,SIS User ID,Login,Group,Quiz\n  Points Possible,,,,10\n"
        "Ann Müller,007,ann@example.org,Red,9\nBo Li,1.50,bo@example.org,,8\n",
        "Student,ID,SIS User ID,Login,Group\nAnn Müller,1,007,ann@example.org,Red\nBo Li,2,1.50,bo@example.org,\n",
    ],
)
def test_a_table_as_people_save_it(data):
    assert people(data) == [ANN, BO]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a@x.org\n\nb@x.org", [("a@x.org", ""), ("b@x.org", "")]),
        ("Email\na@x.org", [("a@x.org", "")]),
        ("a@x.org, b@x.org; c@x.org;", [("a@x.org", ""), ("b@x.org", ""), ("c@x.org", "")]),
        ('"Li, Bo" <b@x.org>, Ann M <a@x.org>', [("b@x.org", "Li, Bo"), ("a@x.org", "Ann M")]),
        ("Ann M, a@x.org\nBo, b@x.org", [("a@x.org", "Ann M"), ("b@x.org", "Bo")]),
        ("Li, Bo <b@x.org>; M, Ann <a@x.org>", [("b@x.org", "Li, Bo"), ("a@x.org", "M, Ann")]),
        ("Ann M a@x.org\nb@x.org c@x.org", [("a@x.org", "Ann M"), ("b@x.org", ""), ("c@x.org", "")]),
        ("Emails\na@x.org", [("a@x.org", "")]),
        ("Students\nAnn M", [("", "Ann M")]),
        ("Ann M\nNan", [("", "Ann M"), ("", "Nan")]),
        ("name\tteam\nLi, Bo\t", [("", "Li, Bo")]),
    ],
)
def test_a_list_as_people_paste_it(text, expected):
    assert [person[:2] for person in people(text)] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann,007,a@x.org", "add a first row that names the columns"),
        ("email,name\n", "lists nobody"),
        (" \n", "empty"),
        ("a@x.org\n" * 2001, "over the limit of 2,000"),
    ],
    ids=["unclear order", "only a header", "empty", "too long"],
)
def test_what_cannot_be_read_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        people(text)


def test_it_says_where_it_found_addresses_that_it_was_not_told_of():
    roster = read_roster(InputFile("list.csv", b"Name,Parent Email\nAnn,mum@x.org"))
    assert roster.notes == ["Email addresses were taken from the column 'Parent Email'."]


def workbook(**sheets):
    book, packed = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(packed)
    return packed.getvalue()


def test_a_workbook_with_a_title_and_a_sheet_of_teams():
    pupils = [["Period 3"], [], ["Name", "Email", "Student ID", "Team"], ["Ann", "a@x.org", "007", "Red"]]
    data = workbook(pupils=[*pupils, ["Bo", None, 234567890, 2]], teams=[["Team", "Room"], ["Red", 4]])
    assert people(data) == [("a@x.org", "Ann", "007", "Red"), ("", "Bo", "234567890", "2")]


def test_a_workbook_of_several_classes_is_refused_by_their_names():
    with pytest.raises(InputError, match="several sheets list people: 'early', 'late'"):
        people(workbook(early=[["Name"], ["Ann"]], late=[["Name"], ["Bo"]]))


def test_a_surname_that_is_also_a_header_drops_nobody():
    with pytest.raises(InputError, match="add a first row"):
        read_roster(InputFile("list", b"Archer, Ann\nPerson, Bo\nZhou, Cy\n"))
