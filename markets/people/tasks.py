from celery import shared_task

from markets.people import invitation_mail


@shared_task(name="mail_invitations")
def mail_invitations() -> None:
    invitation_mail.send_waiting_invitations()
