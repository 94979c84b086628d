"""Writes a random tournament in a random layout, which a careful person could read, or see to be in doubt."""

import csv
from collections.abc import Callable
from random import Random
from statistics import mean
from typing import NamedTuple

from tests.harness.known_boards import START, Forecast, Tournament

CLEAN = ["long", "journal", "wide", "form", "two files", "a file each", "history", "picks", "columns", "rows"]
# Histories come twice, since they can go wrong in the most ways.
LAYOUTS = [*CLEAN, "other side", "named picks", "wide picks", "wide columns", "history"]
NAMES = ["Ann", "Bo", "Chidi", "Dagný", "Emre", "Farah K", "kite-7b", "model_v2", "Gazette", "美咲"]
NAMES_LIKE_SCORES = ["Delta", "Brier", "Max", "Median", "Loss Leader", "Sigma"]

LANGUAGES = ["documented", "unusual", "German", "French", "Spanish", "Dutch", "Japanese"]
# Semicolons separate the languages, and bars separate the choices in one.
WORDS = {
    "forecaster": "forecaster;pundit|Tipster|submitted by|llm;Teilnehmer;prévisionniste;participante;deelnemer;予測者",
    "name": "name;Your name|Who are you?;Dein Name;Nom;Nombre;Naam;氏名",
    "question": "question;claim|Proposition|market_slug|item;Frage;énoncé;pregunta;vraag;質問",
    "forecast": "forecast|probability;p_hat|My guess|credence|yes_price;Prognose;probabilité;probabilidad;kans;確率",
    "chance of no": ";prob_no|p(no)|no_price|P(fails);P(nein);proba_non;prob. de que no;kans op nee;起きない確率",
    "outcome": "outcome;came true|Happened?|y_true|settled_as;Ergebnis;résultat;resultado;uitkomst;結果",
    "submitted_at": "submitted_at;as_of|snapshot|when|ts;Zeitpunkt;horodatage;fecha y hora;tijdstip;日時",
    "pick": "prediction;call|My pick|pred_label|backed;Tipp;choix;elección;keuze;予想",
    "confidence": "confidence;how sure|certainty|conf;Sicherheit;confiance;confianza;zekerheid;自信",
    "was right": ";correct|was_right|hit;richtig;a eu raison;acertó;goed;的中",
    "option": "option;choice|selection;Antwort;réponse;opción;optie;選択肢",
    "date": "date;match_day|Played;Datum;jour;fecha;datum;日付",
    "home": "home;home|team1|host;Heim;domicile;local;thuis;ホーム",
    "draw": "draw;draw|tie;Remis;nul;empate;gelijk;引分",
    "away": "away;away|team2|visitor;Gast;extérieur;visitante;uit;アウェイ",
    "chance of": "p_{};prob_{}|{} win prob;Chance {};proba {};prob. {};kans {};{}確率",
    "won": ";{}_won|{} win;Sieg {};victoire {};ganó {};{} wint;{}勝利",
    "goals": ";{}_score|{} goals;Tore {};buts {};goles {};doelpunten {};{}得点",
    "winner": "outcome;winner|Won by;Sieger;vainqueur;ganador;winnaar;勝者",
    "yes/no": "yes/no|true/false|1/0;Y/N|TRUE/FALSE|1.0/0.0;ja/nein|1/0;oui/non|VRAI/FAUX;sí/no;ja/nee;はい/いいえ",
}


class Column(NamedTuple):
    header: str
    role: str | None  # It decides which file the column goes in.
    cell: Callable  # From a row to its text.
    needs_outcome: bool = False


class Case:
    """One seed's files. `arguments` give them to `score`, `facts` describe them, and `board` is the truth."""

    def __init__(self, seed, folder, clean=False):
        self.random = random = Random(f"{seed} {clean}")
        self.folder, self.clean = folder, clean
        layouts = CLEAN if clean else LAYOUTS
        self.layout = layout = layouts[seed % len(layouts)]
        language = 0 if clean else random.choice([0, 0, 1, 1, 1, 2, 3, 4, 5, 6])
        # Where nothing is documented, the unusual word stands in.
        choices = {role: words.split(";")[language] or words.split(";")[1] for role, words in WORDS.items()}
        self.words = {role: random.choice(words.split("|")) for role, words in choices.items()}
        self.yes_no = self.words["yes/no"].split("/")
        self.scale = random.choice(["fractions", "fractions", "percent", "cents"])
        self.separator = ";" if 2 <= language <= 5 and random.random() < 0.5 else ","
        self.key_style = random.choice(["title", "code", "number"])
        self.facts = [layout, f"{LANGUAGES[language]} headers", self.scale]
        self.columns, self.files = [], []

        may_be_games = layout in ("long", "two files", "other side", "columns", "wide columns", "wide picks")
        self.games = layout == "named picks" or (may_be_games and not clean and random.random() < 0.5)
        has_options = layout in ("columns", "wide columns", "rows")
        self.sides = [self.words[side] for side in (("home", "draw", "away") if has_options else ("home", "away"))]
        if has_options and not (self.games or clean) and random.random() < 0.5:
            self.sides = ["Red", "Green", "Blue"]
        count = 1 if layout == "journal" else random.randint(2 if layout == "a file each" else 1, 5)
        names = random.sample(NAMES if clean or random.random() < 0.6 else NAMES + NAMES_LIKE_SCORES, count)
        self.tournament = Tournament(random, names, len(self.sides), updates=4 if layout == "history" else 1)
        self.board = self.tournament.board()

        if layout == "form":
            self._form()
        elif layout.startswith("wide"):
            self._wide()
        else:
            self._long()

    def _long(self):
        layout, random, words = self.layout, self.random, self.words
        rows = list(self.tournament.forecasts)
        may_be_nameless = len(self.tournament.names) == 1 and not self.clean and random.random() < 0.5
        if layout not in ("journal", "a file each") and not may_be_nameless:
            self._add(words["forecaster"], "forecaster", lambda row: row.who)
        self._add_key()
        self._add_forecasts("", lambda row: row)
        if layout == "rows":
            rows = [row._replace(option=option) for row in rows for option in range(3)]
        if "picks" in layout and not self.clean and random.random() < 0.35:
            self._add_was_right("", lambda row: row)
        else:
            self._add_outcome()

        if layout == "history" or (not self.games and random.random() < 0.25):
            style = random.choice(["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%SZ"])
            self._add(words["submitted_at"], "submitted_at", lambda row: row.time.strftime(style))
            order = self._choose("shuffled", "newest first", "oldest first")
            rows.sort(key=lambda row: row.time, reverse=order == "newest first")
            if order == "shuffled":
                random.shuffle(rows)
        elif random.random() < 0.5:
            rows.sort(key=lambda row: row.question.number)
        self._add_decoys({"": lambda row: row})
        self._write_all(rows)

    def _wide(self):
        last = self.tournament.last
        finders = {name: lambda row, name=name: last.get((name, row.question.number)) for name in self.tournament.names}
        self._add_key()
        marks_picks = self.layout == "wide picks" and self.random.random() < 0.3
        for name, find in finders.items():
            self._add_forecasts(name, find)
            if marks_picks:
                self._add_was_right(name, find)
        if not marks_picks:
            self._add_outcome()
        self._add_decoys(finders)
        self._write_all([Forecast(question) for question in self.tournament.questions])

    def _form(self):
        questions, last = self.tournament.questions, self.tournament.last
        outcome_row = self.words["outcome"].capitalize()

        def answer(name, question):
            if name == outcome_row:
                return "" if question.outcome is None else self.yes_no[question.outcome]
            forecast = last.get((name, question.number))
            return self._chance(forecast.percents[0]) if forecast else ""

        columns = [Column(self.words["name"], None, str)]
        columns += [Column(self._key(each), None, lambda name, each=each: answer(name, each)) for each in questions]
        extras = {
            "Timestamp": lambda: f"{START:%Y-%m-%d} {self.random.randint(10, 23)}:{self.random.randint(10, 59)}:00",
            "Age": lambda: self.random.randint(18, 80),
            "Any comments?": lambda: self.random.choice(["", "Good luck", "Hard this year"]),
        }
        for header in self.random.sample(list(extras), 0 if self.clean else self.random.randint(0, 2)):
            column = Column(header, None, lambda name, cell=extras[header]: "" if name == outcome_row else cell())
            columns.insert(self.random.choice([0, len(columns)]), column)

        if self._choose("outcomes in a row", "outcomes in a second file") == "outcomes in a row":
            self.arguments = [self._write("form.csv", columns, [*self.tournament.names, outcome_row])]
        else:
            self._add_key()
            self._add_outcome()
            self.arguments = [self._write("form.csv", columns, self.tournament.names), *self._write_questions()]

    def _add_key(self):
        if not self.games:
            self._add(self.words["question"], "question", lambda row: self._key(row.question))
            return
        self._add(self.words["date"], "question", lambda row: f"{row.question.day:%Y-%m-%d}")
        self._add(self.words["home"], "question", lambda row: row.question.teams[0])
        self._add(self.words["away"], "question", lambda row: row.question.teams[1])

    def _add_forecasts(self, name, find):
        """Add the columns that hold one forecast. In a wide file, their headers start with the forecaster's name."""
        layout, words = self.layout, self.words

        def add(header, role, cell):
            self._add(f"{name} {header}".strip(), role, lambda row: cell(find(row)) if find(row) else "")

        if "picks" in layout:
            add(words["pick"], "pick", lambda f: (f.question.teams if self.games else self.yes_no)[f.pick])
            add(words["confidence"], "forecast", lambda f: self._chance(max(f.percents)))
        elif "columns" in layout:
            for option, side in enumerate(self.sides):
                add(words["chance of"].format(side), "forecast", lambda f, i=option: self._chance(f.percents[i]))
        elif layout == "rows":
            add(words["option"], "option", lambda f: self.sides[f.option])
            add(words["forecast"], "forecast", lambda f: self._chance(f.percents[f.option]))
        else:
            side = int(layout == "other side")
            header = words["chance of no" if side else "forecast"]
            header = words["chance of"].format(self.sides[side]) if self.games else header
            add("" if name else header, "forecast", lambda f: self._chance(f.percents[side]))

    def _add_outcome(self):
        words, sides = self.words, self.sides

        def add(header, cell):
            self._add(header, "outcome", lambda row: "" if row.question.outcome is None else cell(row), True)

        def winner(row):
            home, away = row.question.teams
            return [home, *sides[1:-1], away][row.question.outcome]

        if self.games:
            style = self._choose("the winner", "two scores", "the side" if len(sides) == 3 else "whether home won")
        elif self.layout == "rows" and not self.clean:
            style = self._choose("the side", "a mark on each option")
        else:
            style = "the side" if len(sides) == 3 else "what happened"

        if style == "the winner":
            add(words["winner"], winner)
        elif style == "two scores":
            add(words["goals"].format(sides[0]), lambda row: row.question.goals[0])
            add(words["goals"].format(sides[-1]), lambda row: row.question.goals[1])
        elif style == "the side":
            add(words["outcome"], lambda row: sides[row.question.outcome])
        else:
            header = words["won"].format(sides[0]) if self.games else words["outcome"]
            add(header, lambda row: self.yes_no[row.question.outcome != (row.option or 0)])

    def _add_was_right(self, name, find):
        def mark(row):
            is_scored = find(row) and row.question.outcome is not None
            return self.yes_no[find(row).pick != row.question.outcome] if is_scored else ""

        self.facts.append("whether the pick was right")
        self._add(f"{name} {self.words['was right']}".strip(), None, mark)

    def _add_decoys(self, finders):
        """Add up to three columns that must not change the board. Each gives itself away by its header or values."""
        random = self.random
        name, find = random.choice(list(finders.items()))

        def by_question(make):
            values = {question.number: make() for question in self.tournament.questions}
            return lambda row: values[row.question.number]

        def loss(row):
            return self._number(find(row).loss) if find(row) and row.question.outcome is not None else ""

        def average(row):
            return self._chance(mean(each(row).percents[0] for each in finders.values() if each(row)))

        row_ids = iter(range(random.choice([0, 1, 5001]), 10**6))
        decoys = {
            "row|row_id|Unnamed: 0|Nr.": lambda row: next(row_ids),
            "humidity|roundness|rainfall_index|Luftfeuchte": by_question(lambda: self._number(random.random(), 2)),
            "volume|n_traders|attendance|Umsatz": by_question(lambda: random.randint(2, random.choice([99, 90000]))),
            "category|region|Rubrik": by_question(lambda: random.choice(["north", "south", "coast"])),
            "is_featured|televised|weekend": by_question(lambda: random.choice(self.yes_no)),
            "question_added|listed_on": by_question(lambda: f"2025-12-{random.randint(1, 31):02}"),
            "exported|downloaded_on": lambda row: "2026-09-30",
            "{0}brier|{0}sq_error|{0}score|{0}Fehler".format(name and f"{name} "): loss,
        }
        if self.games:
            decoys["xg_home|xg_away|goals_per_game"] = by_question(lambda: self._number(random.uniform(0.2, 3), 2))
        if self.layout == "wide" and len(finders) > 1:
            decoys["average|Mean|consensus|Mittelwert"] = average
        if self.scale == "fractions" and self.layout in ("long", "journal", "two files", "history", "a file each"):
            decoys["price_cents|in_cents"] = lambda row: row.percents[0]
        for headers in random.sample(list(decoys), 0 if self.clean else random.randint(0, 3)):
            header = random.choice(headers.split("|"))
            self.facts.append(f"decoy {header!r}")
            self._add(header, "ignore", decoys[headers], needs_outcome=decoys[headers] is loss)

    def _write_all(self, rows):
        if self.random.random() < 0.5:
            self.random.shuffle(self.columns)
        may_split = not self.clean and any(column.role == "outcome" for column in self.columns)
        may_split &= self.layout not in ("long", "journal", "rows")
        columns, second = self.columns, []
        if self.layout == "two files" or (may_split and self.random.random() < 0.2):
            self.facts.append("outcomes in a second file")
            columns = [column for column in columns if not column.needs_outcome]
            second = self._write_questions()
        if self.layout == "a file each":
            parts = {f"{name}.csv": [row for row in rows if row.who == name] for name in self.tournament.names}
        else:
            parts = {"forecasts.csv": rows}
        self.arguments = [*(self._write(name, columns, part) for name, part in parts.items()), *second]

    def _write_questions(self):
        columns = [column for column in self.columns if column.role in ("question", "outcome")]
        rows = [Forecast(question) for question in self.tournament.questions]
        self.random.shuffle(rows)
        return ["--questions", self._write("results.csv", columns, rows)]

    def _write(self, name, columns, rows):
        path = self.folder / name
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=self.separator)
            writer.writerow(column.header for column in columns)
            writer.writerows([column.cell(row) for column in columns] for row in rows)
        self.files.append(path)
        return str(path)

    def _add(self, *column, **keywords):
        self.columns.append(Column(*column, **keywords))

    def _choose(self, *styles):
        self.facts.append(self.random.choice(styles))
        return self.facts[-1]

    def _key(self, question):
        keys = {"title": question.title, "code": f"q{question.number}", "number": str(100 + question.number)}
        return keys[self.key_style]

    def _chance(self, percent):
        if self.scale == "fractions":
            return self._number(percent / 100)
        return self._number(percent, 2) + "%" * (self.scale == "percent")

    def _number(self, value, places=4):
        text = f"{round(value, places):g}"
        return text.replace(".", ",") if self.separator == ";" else text
