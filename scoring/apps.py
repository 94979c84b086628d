from django.apps import AppConfig


class ScoringConfig(AppConfig):
    name = "scoring"

    def ready(self) -> None:
        from markets.storage import signals
        from scoring import tasks
        from scoring.services import boards

        signals.tournament_created.connect(boards.add_default_boards)
        signals.rounds_planned.connect(boards.add_round_boards)
        signals.numeric_question_saved.connect(boards.add_numeric_board)
        signals.frozen_question_retagged.connect(boards.check_retagging)
        signals.journal_entry_deleted.connect(boards.forget_published)
        signals.tournament_changed.connect(tasks.queue_rescore_on_commit)
