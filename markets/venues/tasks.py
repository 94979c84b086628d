from celery import shared_task

from markets.venues import polling


@shared_task(name="poll", queue="outbound")
def poll_source(source_id: int) -> None:
    polling.poll(source_id)
