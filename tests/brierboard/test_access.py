"""Every route, as every kind of visitor. A new route fails here until it is given a rule."""

import re
from copy import deepcopy

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts.services.bots import create_bot
from accounts.services.tokens import issue_token
from brierboard.importing.uploads import store_upload
from markets.domain.rounds import Rule
from markets.files.decoding.sources import InputFile as File
from markets.journal.entries import add_entry
from markets.models import Source, Subscription, Tournament, Webhook
from markets.people.model_entrants import enter_models
from markets.people.participants import add_member
from markets.rounds.rules import state_rule
from markets.tournaments.running import create_tournament, renew_invitation, update_tournament
from tests.harness.factories import account, ask, days, forecast, rescored, settle

ROLES = ("anonymous", "outsider", "rival", "member", "organiser")
ANYONE, SIGNED_IN, NOBODY = set(ROLES), set(ROLES[1:]), set()
STAFF, ORGANISER, AUTHOR = {"rival", "organiser"}, {"organiser"}, {"member"}
# These two depend on whether the tournament is public.
READERS, ENTRANTS = "readers", "entrants"
# Nobody gets anywhere by that method, or everyone gets the same as by reading.
UNUSED = None

T, B, API = "t/<slug>/", "t/<slug>/b/<board>/", "api/v1/tournaments/<slug>/"
FIGURE = "figures/<name>.<extension>"
# Routes, who may read them, who may write to them, and which object an id in the path names.
RULES = [
    (["", "healthz", "readyz", "api/v1/key/", "api/v1/schema/", "api/v1/docs/"], ANYONE, UNUSED, None),
    (["metrics", "^api/", "admin/(?P<url>.*)$"], NOBODY, NOBODY, None),
    ([T, *(T + end for end in ("rules/", "audit.zip", "questions/", "resolutions.atom"))], READERS, UNUSED, None),
    ([B + end for end in ("", "versions/", "board.csv", "board.json", "crowd/", "compare/")], READERS, UNUSED, None),
    ([B + "embed/", B + "topics/", B + "topics.csv"], READERS, UNUSED, None),
    ([B + "lead-times/", B + "details.csv", B + "details.parquet"], READERS, UNUSED, None),
    ([T + "results/", B + "teams/", B + "teams.csv"], READERS, UNUSED, None),
    ([T + "manage/results.csv", T + "manage/results.xlsx"], ORGANISER, UNUSED, None),
    ([T + "manage/teams/"], ORGANISER, ORGANISER, None),
    ([API + "teams/"], READERS, ORGANISER, None),
    ([f"{API}leaderboards/<board>/{end}/" for end in ("teams", "lead-times", "details")], READERS, NOBODY, None),
    ([B + "figures/", B + FIGURE, B + "crowd/" + FIGURE], READERS, UNUSED, None),
    ([B + "f/<id>/", B + "f/<id>/" + FIGURE], READERS, UNUSED, "participant"),
    ([T + "q/<id>/" + FIGURE], READERS, UNUSED, "question"),
    ([T + "q/<id>/"], READERS, ENTRANTS, "question"),
    ([T + "forecast/"], ENTRANTS, ENTRANTS, None),
    (["forecast/", "journal/", "accounts/me/", "accounts/me/delete/"], SIGNED_IN, SIGNED_IN, None),
    (["accounts/me/data.json"], SIGNED_IN, UNUSED, None),
    (["accounts/me/reminders/"], NOBODY, SIGNED_IN, None),
    (["unsubscribe/<secret>/"], ANYONE, ANYONE, None),
    (["join/<code>/"], ANYONE, UNUSED, None),
    ([T + "manage/", T + "manage/questions/new/", T + "manage/finish/"], ORGANISER, ORGANISER, None),
    ([T + "manage/rule/", T + "manage/rounds/new/"], ORGANISER, ORGANISER, None),
    ([T + "manage/rule/stop/", API + "rule/preview/"], NOBODY, ORGANISER, None),
    ([T + "manage/rounds/<id>/dismiss/"], NOBODY, ORGANISER, "round"),
    ([T + "rounds/"], READERS, UNUSED, None),
    ([T + "rounds/<id>/pool.csv"], READERS, UNUSED, "round"),
    ([API + "rule/", API + "rounds/"], READERS, ORGANISER, None),
    ([T + "manage/invitation/", T + "manage/entry/", T + "manage/roster/mail/"], NOBODY, ORGANISER, None),
    ([T + "manage/delete/", T + "manage/roster/", T + "manage/roster/links.csv"], ORGANISER, ORGANISER, None),
    ([T + "manage/roster/<id>/"], ORGANISER, ORGANISER, "invitee"),
    ([T + "changes/"], READERS, UNUSED, None),
    ([API + "changes/"], READERS, NOBODY, None),
    ([T + "organising/", API + "organising/"], NOBODY, ENTRANTS, None),
    ([T + "manage/people/<id>/", T + "manage/people/<id>/remove/"], ORGANISER, ORGANISER, "participant"),
    ([T + "manage/forecasts/<id>/text/"], ORGANISER, ORGANISER, "unsealed"),
    (["api/v1/journal/<id>/"], NOBODY, AUTHOR, "entry"),
    (["accounts/me/receipts/<id>/", "api/v1/forecasts/<id>/receipt/"], AUTHOR, UNUSED, "forecast"),
    (["accounts/me/tokens/<id>/revoke/"], NOBODY, AUTHOR, "token"),
    (["accounts/me/bots/<id>/"], AUTHOR, AUTHOR, "bot"),
    (["carry-on/<key>/"], SIGNED_IN, NOBODY, None),
    (["accounts/me/bots/<id>/primary/"], NOBODY, AUTHOR, "bot"),
    (["api/v1/tournaments/"], ANYONE, SIGNED_IN, None),
    ([API, API + "questions/", API + "leaderboards/", API + "leaderboards/<board>/"], READERS, ORGANISER, None),
    (
        [f"{API}leaderboards/<board>/{end}/" for end in ("versions", "report", "compare", "topics")],
        READERS,
        NOBODY,
        None,
    ),
    ([API + "finish/"], NOBODY, ORGANISER, None),
    ([API + "participants/", API + "models/"], ORGANISER, ORGANISER, None),
    ([API + "models/<id>/"], ORGANISER, ORGANISER, "model"),
    ([API + "models/<id>/token/"], NOBODY, ORGANISER, "model"),
    # Only a model's own token gets in.
    ([API + "models/me/"], NOBODY, NOBODY, None),
    ([API + "resolutions/"], NOBODY, ORGANISER, None),
    ([API + "forecasts/"], NOBODY, ENTRANTS, None),
    ([API + "feedback/"], ENTRANTS, NOBODY, None),
    ([f"api/v1/questions/<id>/{end}" for end in ("", "amendments/", "resolutions/")], READERS, ORGANISER, "question"),
    (["api/v1/questions/<id>/forecasts/"], READERS, NOBODY, "question"),
    (["api/v1/forecasts/", "api/v1/journal/"], SIGNED_IN, SIGNED_IN, None),
    (["api/v1/forecasts/<id>/notes/"], NOBODY, AUTHOR, "forecast"),
    (["api/metaculus/posts/"], ANYONE, NOBODY, None),
    (["api/metaculus/posts/<id>/"], READERS, NOBODY, "question"),
    (["api/metaculus/questions/forecast/", "api/metaculus/comments/create/"], NOBODY, SIGNED_IN, None),
    (["api/metaculus/questions/withdraw/"], NOBODY, SIGNED_IN, None),
    (["api/metaculus/users/me", "api/metaculus/users/me/"], SIGNED_IN, NOBODY, None),
    # It only ever redirects, to the site's own login page or to the admin.
    (["admin/login/"], NOBODY, NOBODY, None),
    (["admin/logout/"], NOBODY, STAFF, None),
    (["new/", "new/benchmark/", "admin/", "admin/password_change/"], STAFF, STAFF, None),
    (["admin/jsi18n/", "admin/password_change/done/"], STAFF, NOBODY, None),
    (["admin/^(?P<app_label>markets|account|socialaccount|accounts|scoring)/$"], STAFF, STAFF, None),
    (["admin/autocomplete/", "admin/accounts/user/<id>/password/"], NOBODY, NOBODY, "bot"),
    (["admin/markets/upload/", "admin/scoring/marketquestion/"], STAFF, STAFF, None),
    (["admin/markets/upload/<id>/"], ORGANISER, ORGANISER, "upload"),
    (["admin/markets/source/try/"], NOBODY, STAFF, None),
    (["admin/markets/question/<id>/amend/"], ORGANISER, ORGANISER, "question"),
]
# Each model in the admin: its object, and who may list, add, view, change and delete.
ADMIN = {
    **dict.fromkeys(["accounts/user", "accounts/token", "account/emailaddress"], ("bot", *[NOBODY] * 5)),
    **{f"socialaccount/social{name}": ("bot", *[NOBODY] * 5) for name in ("app", "token", "account")},
    "markets/forecast": ("unsealed", STAFF, NOBODY, ORGANISER, NOBODY, NOBODY),
    "markets/participant": ("participant", STAFF, STAFF, ORGANISER, ORGANISER, NOBODY),
    "markets/question": ("question", STAFF, STAFF, ORGANISER, ORGANISER, NOBODY),
    "markets/source": ("source", STAFF, STAFF, ORGANISER, ORGANISER, ORGANISER),
    "markets/tournament": ("tournament", STAFF, STAFF, ORGANISER, ORGANISER, NOBODY),
    "markets/webhook": ("webhook", STAFF, STAFF, ORGANISER, ORGANISER, ORGANISER),
    "scoring/board": ("board", STAFF, STAFF, ORGANISER, ORGANISER, NOBODY),
    "scoring/queuedquestion": ("question", STAFF, NOBODY, ORGANISER, ORGANISER, NOBODY),
}
for model, (thing, lists, adds, views, changes, deletes) in ADMIN.items():
    RULES += [
        ([f"admin/{model}/"], lists, lists, None),
        ([f"admin/{model}/add/"], adds, adds, None),
        ([f"admin/{model}/<id>/", f"admin/{model}/<id>/history/"], views, UNUSED, thing),
        ([f"admin/{model}/<id>/change/"], views, changes, thing),
        ([f"admin/{model}/<id>/delete/"], deletes, deletes, thing),
    ]
RULE_OF = {route: rule for routes, *rule in RULES for route in routes}
# Text in the fixture, and who may ever be shown it.
SECRETS = {"Hush,": READERS, "Sealed reason": AUTHOR, "Dear diary": AUTHOR, "hooks.example": ORGANISER}
SECRETS |= {"roster.example": ORGANISER | AUTHOR}
QUERIES = {"report/": "?forecaster=member", "compare/": "?a=member&b=other"}


def routes(patterns=None, prefix=""):
    """allauth's own pages, which know nothing of tournaments, are left to its tests."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            if getattr(each.urlconf_module, "__name__", "") != "allauth.urls":
                yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            route = re.sub(r"<(int|path):\w+>", "<id>", prefix + str(each.pattern))
            yield route.replace("<slug:", "<"), each.callback


@pytest.fixture
def things(cup, organiser):
    # From here on, the seal holds for the organiser too.
    [(model, _)] = enter_models(cup, organiser, [{"name": "a model"}])
    create_tournament(account("rival", is_staff=True), slug="rivals", title="Rivals")
    member = account("member")
    participant, question, still_open = add_member(cup, member), ask(cup, "Hush, rain?"), ask(cup, "Hush, snow?")
    forecast("other", question, 0.3)
    unsealed = forecast(member, question, 0.8)
    settle(question)
    renew_invitation(cup)
    issue_token(member, "spare")
    return {
        "tournament": cup,
        "round": cup.rounds.create(
            number=1,
            is_hand_picked=False,
            rule=state_rule(cup, Rule(("kalshi",))),
            **dict.fromkeys(["scheduled_at", "opens_at", "closes_at"], days(1)),
        ),
        "participant": participant,
        "invitee": cup.roster.create(email="pupil@roster.example", participant=participant),
        "model": model,
        "question": question,
        "unsealed": unsealed,
        "forecast": forecast(member, still_open, 0.6, rationale="Sealed reason"),
        "entry": add_entry(member, "Dear diary", [0.7], "tomorrow"),
        "token": member.tokens.get(),
        "bot": create_bot(member, "members-bot"),
        "board": cup.boards.get(is_primary=True),
        "source": Source.objects.create(question=still_open, kind="json", url="https://data.example/"),
        "upload": store_upload(organiser, [File("f.csv", b"question,outcome\n")], [], {"slug": "cup"}),
        "subscription": Subscription.objects.create(user=member),
        "webhook": Webhook.objects.create(tournament=cup, url="https://hooks.example/"),
    }


def address(route, things, thing):
    path = re.sub(r"\^?\(\?P<app_label>.*", "markets/", route).replace("(?P<url>.*)$", "x/").replace("^", "")
    path = path.replace("<slug>", "cup").replace("<board>", "primary").replace("<key>", "gone")
    path = path.replace("<name>.<extension>", "history.svg" if thing == "question" else "calibration.svg")
    path = path.replace("<code>", things["tournament"].invitation_code)
    path = path.replace("<secret>", things["subscription"].secret)
    path = path.replace("<id>", str(things[thing].pk)) if thing else path
    return "/" + path + next((query for end, query in QUERIES.items() if path.endswith(end)), "")


class Visitor:
    def __init__(self, role):
        self.client, self.bearer = Client(), {}
        if role != "anonymous":
            self.client.force_login(account(role))
            self.bearer = {"Authorization": f"Bearer {issue_token(account(role), 'walk')}"}
        self.cookies = self.client.cookies

    def visit(self, method, path):
        """The final response, and whether they got in. The admin turns people away by redirecting them."""
        self.client.cookies = deepcopy(self.cookies)
        options = {"data": {"text": "A note."}, "content_type": "application/json"} if method != "get" else {}
        options |= {"headers": self.bearer} if path.startswith("/api/") else {}
        with transaction.atomic():
            response = getattr(self.client, method)(path, follow=True, **options)
            transaction.set_rollback(True)
        assert response.status_code < 500
        turned_away = any("/login/" in url or url == "/admin/" != path for url, _ in response.redirect_chain)
        return response, response.status_code not in (401, 403, 404, 405) and not turned_away


def test_every_route_has_a_rule():
    assert {route for route, _ in routes()} == RULE_OF.keys()


@pytest.mark.parametrize("public", [False, True], ids=["private", "public"])
def test_each_visitor_gets_what_the_rule_says_and_no_more(things, public):
    if public:
        # The other way to the same seal.
        Tournament.objects.filter(slug="cup").update(organisers_compete=True, models_compete=False)
    rescored(update_tournament(things["tournament"], public=public))
    insiders = {"member", "organiser"}
    groups = {READERS: ANYONE if public else insiders, ENTRANTS: SIGNED_IN if public else insiders}
    visitors = {role: Visitor(role) for role in ROLES}

    def who(group):
        return groups[group] if isinstance(group, str) else group

    wrong = []
    for route, view in routes():
        readers, writers, thing = RULE_OF[route]
        path = address(route, things, thing)
        writes = [name for name in ("post", "put", "patch", "delete") if hasattr(getattr(view, "cls", None), name)]
        for method, allowed in [("get", readers), *((name, writers) for name in writes or ["post"])]:
            admitted = set()
            for role in ROLES:
                response, got_in = visitors[role].visit(method, path)
                admitted |= {role} if got_in else set()
                has_joined = (route, method) == ("join/<code>/", "post")
                shown = [text for text in SECRETS if text.encode() in response.getvalue() and not has_joined]
                wrong += [f"{method} {path} shows {role} '{text}'" for text in shown if role not in who(SECRETS[text])]
            if not (admitted <= who(readers) if allowed is UNUSED else admitted == who(allowed)):
                wrong.append(f"{method} {path} admits {sorted(admitted)}")
    assert not wrong, "\n".join(wrong)


def test_no_id_leads_a_rival_to_the_address_of_something_private(things):
    update_tournament(things["tournament"], public=False)
    rival = Visitor("rival").client
    for thing in things.values():
        kind = ContentType.objects.get_for_model(thing)
        assert rival.get(f"/admin/r/{kind.pk}/{thing.pk}/").status_code == 404


@pytest.mark.parametrize("model", ["markets/tournament", "markets/question", "scoring/board"])
def test_the_admin_links_straight_to_the_site(things, model):
    thing = things[ADMIN[model][0]]
    page = Visitor("organiser").client.get(f"/admin/{model}/{thing.pk}/change/").text
    assert f'<a href="{thing.get_absolute_url()}" class="viewsitelink">' in page
