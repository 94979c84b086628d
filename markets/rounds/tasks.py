from celery import shared_task

from markets.rounds import closing_prices, opening, pool_previews


@shared_task(name="open_round", queue="outbound")
def open_round(round_id: int) -> None:
    opening.open_round(round_id)


@shared_task(name="run_preview", queue="outbound")
def run_preview(preview_id: str) -> None:
    pool_previews.run_preview(preview_id)


@shared_task(name="look_up_price", queue="outbound")
def look_up_price(question_id: int) -> None:
    closing_prices.look_up_price(question_id)
