"""Admin pages that show an organiser only their own tournaments, and write only through the services."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets
from django.db.models import DateTimeField, FloatField, IntegerField, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.text import capfirst

from accounts.editing import EditAdmin, EditModelForm
from accounts.models import User, signed_in
from markets.domain.errors import Refused
from markets.domain.times import labelled
from markets.models import Question, Tournament
from markets.web.current_tournament import current_tournament, enter_tournament
from markets.web.fields import NumberField, WholeNumberField, show_refusal


def own_tournaments(request: HttpRequest) -> QuerySet[Tournament]:
    return Tournament.objects.organised_by(request.user).filter(is_journal=False)


class TournamentFilter(admin.SimpleListFilter):
    title = "tournament"
    parameter_name = "of"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.path = model_admin.tournament_path
        return list(own_tournaments(request).values_list("slug", "title"))

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        slug = self.value()
        if slug and slug not in dict(self.lookup_choices):
            return queryset.none()
        return queryset.filter(**{f"{self.path}__slug": slug}) if slug else queryset


class OrganiserAdmin(EditAdmin):
    tournament_path = "tournament"
    actions: Any = None
    # If set, a tournament's page links to its rows in this list, under that label.
    tournament_link = ""

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        """Return the object's own address for the "View on site" link, since our admin has no redirect for it."""
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") else None

    def question_link(self, question: Question) -> tuple[str, str] | None:
        """Return the address and label of this page's action on a published question, if it has one."""
        return None

    def siblings(self) -> list["OrganiserAdmin"]:
        """Return every registered `OrganiserAdmin`, including those of the apps above this one."""
        site = self.admin_site
        pages = [site.get_model_admin(model) for model in apps.get_models() if site.is_registered(model)]
        return [page for page in pages if isinstance(page, OrganiserAdmin)]

    def list_url(self, tournament: Tournament) -> str:
        return f"{reverse(f'admin:{self.opts.app_label}_{self.opts.model_name}_changelist')}?of={tournament.slug}"

    def tournament_of(self, row: Any) -> Tournament:
        return row if self.tournament_path == "pk" else attrgetter(self.tournament_path.replace("__", "."))(row)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if row := super().get_object(request, object_id, from_field):
            enter_tournament(request, self.tournament_of(row))
        return row

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        title = capfirst(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def get_list_display(self, request: HttpRequest) -> list:
        """Return the list's columns, with each row's times in the zone of its own tournament."""
        times = {field.name: field for field in self.opts.fields if isinstance(field, DateTimeField)}
        names = list(super().get_list_display(request))
        if request.GET.get("of") and "tournament" in names:
            # The page's heading names it.
            names.remove("tournament")
        return [self._time_column(times[name]) if name in times else name for name in names]

    def _time_column(self, field: DateTimeField) -> Callable[[Model], str | None]:
        @admin.display(description=field.verbose_name, ordering=field.name)
        def time(row: Model) -> str | None:
            moment = getattr(row, field.name)
            return moment and labelled(moment, self.tournament_of(row).zone)

        return time

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(**{f"{self.tournament_path}__in": own_tournaments(request)})

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple:
        """List only the rows themselves, since whatever is deleted with them is derived from them."""
        return [str(obj) for obj in objs], {}, set(), []


class FormPageAdmin(OrganiserAdmin):
    """A single page, in place of a model's list, with an entry in the admin's menu."""

    def get_urls(self) -> list:
        return [url for url in super().get_urls() if url.name and url.name.endswith("_changelist")]


class ServiceForm(EditModelForm):
    """A form that only parses what was typed. The service applies the model's rules on saving."""

    # What the service said to this same input.
    refusal: Refused | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = forms.model_to_dict(self.instance, list(self.fields)) | dict(self.initial)

    def clean(self) -> None:
        if self.refusal:
            show_refusal(self, self.refusal)


class ServiceAdmin(OrganiserAdmin):
    form: type[ServiceForm] = ServiceForm
    formfield_overrides = {
        FloatField: {"form_class": NumberField},
        IntegerField: {"form_class": WholeNumberField, "widget": forms.TextInput},
    }

    def create(self, user: User, values: dict[str, Any]) -> Model:
        raise NotImplementedError

    def update(self, instance: Any, values: dict[str, Any]) -> Model:
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Show or save the form. If the service refuses, store nothing and show why beside the field."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            request.refusal = refusal  # type: ignore[attr-defined]
            return super().changeform_view(request, *args, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        """Return a form that declares the model's fields as its own, so Django won't set or check them."""
        generated: Any = super().get_form(request, obj, change, **kwargs)
        shown = flatten_fieldsets(self.get_fieldsets(request, obj))
        # None takes away a field that the form class declares.
        attributes: dict[str, Any] = dict.fromkeys(self.form.declared_fields)
        attributes |= {name: field for name, field in generated.base_fields.items() if name in shown}
        meta = {"model": self.model, "exclude": [field.name for field in self.opts.fields]}
        attributes["Meta"] = type("Meta", (generated.Meta,), meta | {"fields": None})
        attributes["refusal"] = getattr(request, "refusal", None)
        return type(self.form.__name__, (self.form,), attributes)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        came_from = current_tournament(request)
        return ({"tournament": came_from.pk} if came_from else {}) | super().get_changeform_initial_data(request)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model is Tournament:
            kwargs["queryset"] = own_tournaments(request)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Model:
        values = dict(form.cleaned_data)
        return self.update(form.instance, values) if change else self.create(signed_in(request), values)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """Do nothing, since `save_form` has had the service save the row."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Do nothing, since there are no inlines or many-to-many fields."""
