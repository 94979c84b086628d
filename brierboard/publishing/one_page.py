"""A board and its report cards as one page that needs nothing else, from the site's own templates and styles."""

import base64
import hashlib
from importlib.resources import files

from django.conf import settings
from django.template import Context, Engine

from markets.files.dataset import Dataset
from scoring.pipeline.offline import OfflineBoard
from scoring.presenting.board import table
from scoring.presenting.card import card
from scoring.presenting.charts.over_time import season_chart
from scoring.presenting.claims import baseline_note, headline, opponent_of
from scoring.presenting.reports import report_card
from scoring.presenting.wording import board_title, rule_paragraphs

MOST_CARDS = 1000
STYLESHEETS = ("site.css", "boards.css", "charts.css")


def standalone_page(scored: OfflineBoard, dataset: Dataset, name: str, title: str = "") -> str:
    """Render a board and its report cards as one HTML page.

    Its title is the given one, or else a bundle's own, or else `name`.
    """
    if not settings.configured:
        settings.configure(USE_I18N=False)
    standings, rules = scored.standings, scored.rules
    questions = {row.terms.key: row for row in dataset.questions}
    scored_terms = [questions[question.key].terms for question in scored.ledger.questions]
    baselines = [(bool(terms.baseline), terms.baseline_source) for terms in scored_terms]
    styles = "".join((files("brierboard") / "static/brierboard" / name).read_text("utf-8") for name in STYLESHEETS)
    names = {entrant: person.name for entrant, person in scored.people.items()}
    context = {
        "tournament": (dataset.tournament or {"title": name}) | ({"title": title} if title else {}),
        "title": board_title(rules),
        "styles": styles,
        "styles_hash": base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode(),
        "standings": standings | {"imported": True},
        "opponent": opponent_of(standings),
        "baseline_note": baseline_note(standings, baselines),
        "chart": season_chart(scored.progress, names, standings["rules"]),
        "with_cards": {entry["entrant"] for entry in standings["entries"][:MOST_CARDS]},
        "numeric": rules.numeric,
        "headline": headline(standings),
        "table": table(standings, standings["entries"]),
        "rules": rule_paragraphs(rules, standings["rules"]["reference"], scored.is_against_a_market),
        "notes": dataset.notes,
        "cards": [
            card(
                report_card(standings, entry, scored.ledger, rules.bins),
                opponent_of(standings),
                questions,
                lambda _: dataset.rationales,
            )
            for entry in standings["entries"][:MOST_CARDS]
        ],
    }
    engine = Engine(dirs=[str(files("scoring") / "templates")], libraries={"figures": "scoring.templatetags.figures"})
    return engine.get_template("scoring/standalone.html").render(Context(context, use_l10n=False))
