"""Staff accounts: a name, a password and a role, in place of Django's flags and permissions."""

import copy
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import UserChangeForm, UserCreationForm
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from webapp.console import staff
from webapp.web.admin_pages import ConsoleAdmin

_ROLES = {
    staff.REVIEWERS: _("Reviewer: the review queue and nothing else"),
    staff.ORGANISERS: _("Organiser: everything but staff accounts"),
    staff.ADMINISTRATORS: _("Administrator: everything"),
}


def _role_field() -> forms.ChoiceField:
    return forms.ChoiceField(label=_("Role"), choices=list(_ROLES.items()), widget=forms.RadioSelect)


class NewAccountForm(UserCreationForm[User]):
    role = _role_field()


class AccountForm(UserChangeForm[User]):
    role = _role_field()
    password = None  # type: ignore[assignment]  # the page links to a form of its own for that

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["role"] = staff.role_of(self.instance)


admin.site.unregister([Group, User])


@admin.register(User)
class AccountAdmin(ConsoleAdmin[User], auth_admin.UserAdmin[User]):
    form, add_form = AccountForm, NewAccountForm
    add_form_template, change_form_template = "admin/change_form.html", "console/account.html"
    fieldsets = [(None, {"fields": ["username", "role", "is_active"]})]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "role"]})]
    list_display = ["username", "role_name", "is_active", "last_login"]
    list_filter, search_fields = [], []

    @admin.display(description=_("Role"))
    def role_name(self, user: User) -> str:
        return str(_ROLES.get(staff.role_of(user), "")).partition(":")[0]

    def get_form(self, request: HttpRequest, obj: User | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        if obj == request.user:  # nobody shuts themselves out
            form.base_fields = copy.deepcopy(form.base_fields)
            form.base_fields["role"].disabled = form.base_fields["is_active"].disabled = True
        return form

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False  # the history would go with the account: switch it off instead

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        staff.give_role(form.instance, form.cleaned_data["role"])

    def response_add(self, request: HttpRequest, obj: User, post_url_continue: str | None = None) -> HttpResponse:
        return admin.ModelAdmin.response_add(self, request, obj, post_url_continue)  # there is no second step
