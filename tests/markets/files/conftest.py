import pytest


@pytest.fixture
def score(command, tmp_path):
    def run(forecasts, questions=None, *flags):
        (tmp_path / "forecasts.csv").write_text(forecasts)
        (tmp_path / "questions.csv").write_text(questions or "")
        second = ["--questions", tmp_path / "questions.csv"] if questions else []
        return command("score", tmp_path / "forecasts.csv", *second, "--format", "json", *flags)

    return run
