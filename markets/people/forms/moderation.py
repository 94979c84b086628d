from django import forms
from django.http import QueryDict

from accounts.editing import EditForm
from markets.domain.terms import LONGEST_NAME, LONGEST_REASON
from markets.models import Participant
from markets.people.naming import LONGEST_REASON_FOR_MENDING, name_to_restore


class ModerationForm(EditForm):
    disqualification = forms.CharField(
        label="Reason for disqualifying",
        max_length=LONGEST_REASON,
        required=False,
        help_text="It covers the person and all their bots, and is shown on every board. Clear it to rank them again.",
    )
    is_organiser = forms.BooleanField(
        label="Organiser",
        required=False,
        help_text=Participant._meta.get_field("is_organiser").help_text,
    )
    reason = forms.CharField(
        label="Reason for ranking them again",
        max_length=LONGEST_REASON,
        required=False,
        help_text="Public. Needed if you clear their disqualification.",
    )
    hide_name = forms.BooleanField(label="Replace their name with a pseudonym", required=False)

    def __init__(self, person: Participant, data: QueryDict | None = None) -> None:
        self.person = person
        is_organiser = person.is_organiser or person.is_asked_to_organise
        super().__init__(data, initial=vars(person) | {"is_organiser": is_organiser})
        self.order_fields(["disqualification", "reason"])
        if not person.disqualification:
            del self.fields["reason"]
        if person.is_asked_to_organise:
            self.fields["is_organiser"].help_text = "They have been asked, and have yet to accept."
        if person.has_pseudonym:
            del self.fields["hide_name"]
        if name := name_to_restore(person):
            self.fields["restore_name"] = forms.BooleanField(label=f"Give back the name “{name}”", required=False)
        if person.removed_at:
            del self.fields["is_organiser"]

    def clean(self) -> None:
        is_lifted = self.person.disqualification and self.cleaned_data.get("disqualification") == ""
        if is_lifted and self.cleaned_data.get("reason") == "":
            self.add_error("reason", "Say why they are ranked again.")


class NameForm(EditForm):
    prefix = "mend"

    name = forms.CharField(max_length=LONGEST_NAME, help_text="Later files can have either name.")
    why = forms.CharField(
        label="Reason for mending", max_length=LONGEST_REASON_FOR_MENDING, help_text="Public, with the earlier name."
    )


class RemovalForm(forms.Form):
    removal = forms.CharField(
        label="Reason for removing",
        max_length=LONGEST_REASON,
        help_text="If they have forecast, everyone who can read the tournament sees it, with the date, for good.",
    )


class ReadmissionForm(forms.Form):
    reason = forms.CharField(label="Reason for letting them back in", max_length=LONGEST_REASON, help_text="Public.")
