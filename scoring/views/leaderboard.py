from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from scoring.core.rules import Rules
from scoring.services.reading import find_board, find_version, read_board
from scoring.wording import rule_paragraphs


def leaderboard(request: HttpRequest, slug: str, board: str = "primary") -> HttpResponse:
    chosen = find_board(request.user, slug, board)
    standings = read_board(chosen, find_version(chosen, request.GET.get("version")))
    questions = chosen.tournament.questions.filter(published=True)
    titles = dict(questions.values_list("key", "title"))
    left_out = defaultdict(list)
    for item in standings["questions"]["excluded"]:
        left_out[item["reason"]].append(titles.get(item["question"], item["question"]))
    context = {
        "tournament": chosen.tournament,
        "board": chosen,
        "boards": chosen.tournament.boards.all(),
        "standings": standings,
        "rules": rule_paragraphs(Rules.from_json(standings["rules"]), standings["rules"]["reference"]),
        "weighted": questions.exclude(weight=1),
        "left_out": dict(left_out),
    }
    return render(request, "scoring/leaderboard.html", context)
