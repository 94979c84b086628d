import csv
import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from markets.models import RosterEntry, TeamMember
from markets.people.invitation_mail import send_waiting_invitations
from markets.people.participants import add_member
from markets.people.teams import put_in_team
from markets.tournaments.running import update_tournament
from tests.harness.factories import account, ask, forecast, rescored, settle
from tests.harness.forms import form_in
from tests.harness.mail_server import MailServer

ROSTER = "/t/cup/manage/roster/"
CLASS = "email,name,id,team\nann@school.example,Ann Archer,007,Red\nbo@school.example,=Bo Baker,008,Blue\n"


@pytest.fixture
def teacher(client, cup, organiser):
    update_tournament(cup, entry="invited")
    client.force_login(organiser)
    client.post(ROSTER, {"file": SimpleUploadedFile("class.csv", CLASS.encode())})
    return client


@pytest.fixture
def mail(settings):
    with MailServer() as server:
        settings.SENDS_EMAIL = True
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        yield server


def visitor(name):
    client = Client()
    client.force_login(account(name))
    return client


def entry(external_id):
    return RosterEntry.objects.get(external_id=external_id)


def mail_states():
    return list(RosterEntry.objects.values_list("mail_state", flat=True))


def test_a_link_lets_one_account_in_and_puts_it_in_its_team(teacher, cup):
    ann, bo = csv.DictReader(io.StringIO(teacher.get(ROSTER + "links.csv").content.decode("utf-8-sig")))
    assert (ann["id"], bo["name"]) == ("007", "'=Bo Baker")
    assert "Ann Archer" not in Client().get(ann["link"]).text
    assert "If you join with it, they cannot" in teacher.get(ann["link"]).text
    for _ in range(2):
        assert visitor("annie").post(ann["link"]).url == "/t/cup/forecast/"
    assert visitor("puppet").post(ann["link"]).status_code == 410
    assert visitor("annie").post(bo["link"]).status_code == 409
    assert list(TeamMember.objects.values_list("participant__name", "team")) == [("annie", "Red")]
    assert "1 of 2 has joined" in teacher.get(ROSTER).text
    assert [each.external_id for each in teacher.get(ROSTER + "?show=waiting").context["page"]] == ["008"]
    assert [each.external_id for each in teacher.get(ROSTER + "?q=annie").context["page"]] == ["007"]

    question = ask(cup)
    forecast("annie", question, 0.8)
    settle(question)
    rescored(cup)
    with zipfile.ZipFile(io.BytesIO(teacher.get("/t/cup/audit.zip").getvalue())) as bundle:
        published = b"".join(map(bundle.read, bundle.namelist()))
    assert b"annie" in published
    assert b"Archer" not in published
    assert b"school.example" not in published


def test_someone_whose_team_is_fixed_still_joins(teacher, cup):
    put_in_team(add_member(cup, account("annie")), "Green")
    forecast("annie", ask(cup), 0.5)
    assert "annie was put in Green" in visitor("annie").post(entry("007").invitation_path, follow=True).text
    assert entry("007").participant.name == "annie"


def test_only_an_unused_link_opens_an_invitation_only_sign_up(teacher, settings):
    settings.SIGNUP = "invited"
    holder, link = Client(), entry("007").invitation_path
    holder.get(link)
    assert "password1" in holder.get("/accounts/signup/").text
    visitor("annie").post(link)
    assert "password1" not in holder.get("/accounts/signup/").text
    assert "password1" not in Client().get("/accounts/signup/").text


def test_a_link_can_be_replaced_or_withdrawn(teacher):
    ann, bo = entry("007"), entry("008")
    visitor("impostor").post(ann.invitation_path)
    teacher.post(f"{ROSTER}{ann.pk}/", {"replace": ""})
    teacher.post(f"{ROSTER}{bo.pk}/", {"delete": ""})
    assert [visitor("annie").post(each.invitation_path).status_code for each in (ann, bo)] == [404, 404]
    visitor("annie").post(entry("007").invitation_path)
    assert entry("007").participant.name == "annie"


def test_adding_a_list_again_updates_it_and_keeps_the_links(teacher):
    code = entry("007").code
    visitor("annie").post(entry("007").invitation_path)
    again = CLASS.replace("Red", "Green").replace("ann@", "Ann@") + "cy@school.example,,,\n" * 2
    assert "Added 1 to the roster, and updated 1." in teacher.post(ROSTER, {"pasted": again}, follow=True).text
    assert (entry("007").code, TeamMember.objects.get().team, RosterEntry.objects.count()) == (code, "Green", 3)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("di@school,Di,010", "is not an email address"),
        ("CY@school.example,Di,010", "is also in Your list, row 2"),
        ("di@school.example,Di,007", "The id 007 is that of Ann Archer"),
        (f"di@school.example,{'D' * 201},010", "up to 200 characters"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored_or_lost(teacher, row, message):
    pasted = f"email,name,id\ncy@school.example,Cy,009\n{row}"
    page = teacher.post(ROSTER, {"pasted": pasted}).text
    assert all(text in page for text in (message, "Your list, row 3", pasted))
    assert RosterEntry.objects.count() == 2


def test_invitations_are_mailed_by_the_worker_and_once(teacher, cup, mail):
    update_tournament(cup, title="Cup &\nBcc: x@example.org")
    teacher.post(ROSTER + "mail/")
    assert mail.inbox == []
    for _ in range(2):
        send_waiting_invitations()
        teacher.post(ROSTER + "mail/")
        teacher.post(f"{ROSTER}{entry('007').pk}/", {"mail": "unsent"})
    assert [(each["To"], each["Bcc"]) for each in mail.inbox] == [
        ("ann@school.example", None),
        ("bo@school.example", None),
    ]
    assert f"http://testserver{entry('007').invitation_path}" in mail.inbox[0].get_content()
    assert "“Cup & Bcc" in mail.inbox[0].get_content()

    teacher.post(f"{ROSTER}{entry('007').pk}/", {"mail": "sent"})
    send_waiting_invitations()
    assert len(mail.inbox) == 3


def test_correcting_a_mailed_address_cancels_the_link_that_went_astray(teacher, mail):
    teacher.post(ROSTER + "mail/")
    send_waiting_invitations()
    ann = entry("007")
    opened = form_in(teacher.get(f"{ROSTER}{ann.pk}/"))
    assert "has this id already" in teacher.post(f"{ROSTER}{ann.pk}/", opened | {"external_id": "008"}).text
    teacher.post(f"{ROSTER}{ann.pk}/", opened | {"email": "archer@school.example"})
    assert Client().get(ann.invitation_path).status_code == 404
    assert mail_states() == ["unsent", "sent"]


@pytest.mark.parametrize("step", ["greeting", "recipient", "message"])
def test_refused_mail_is_shown_and_can_be_sent_again(teacher, mail, step):
    mail.refuses = step
    teacher.post(ROSTER + "mail/")
    send_waiting_invitations()
    assert teacher.get(ROSTER).text.count("Email failed") == 2
    mail.refuses = None
    teacher.post(ROSTER + "mail/")
    send_waiting_invitations()
    assert len(mail.inbox) == 2


def test_a_message_that_may_have_gone_is_not_sent_again_with_the_rest(teacher, mail, settings):
    mail.hangs_at, settings.EMAIL_TIMEOUT = "message", 2
    teacher.post(ROSTER + "mail/")
    send_waiting_invitations()
    teacher.post(ROSTER + "mail/")
    assert mail_states() == ["sending", "queued"]


def test_a_site_without_mail_says_so(teacher):
    assert "not set up to send any" in teacher.post(ROSTER + "mail/", follow=True).text
    assert mail_states() == ["unsent", "unsent"]
