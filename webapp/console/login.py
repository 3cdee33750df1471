"""The console's login, throttled by address. Locking an account would let a stranger shut its owner out."""

from typing import Any

from django.contrib.admin.forms import AdminAuthenticationForm
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from webapp.web.address_limits import Allowance, client_of

_PERIOD_MINUTES = 15
FOR_AN_ACCOUNT = Allowance(5, period_s=60 * _PERIOD_MINUTES)  # failures from one address
FOR_ALL_ACCOUNTS = Allowance(50, period_s=60 * _PERIOD_MINUTES)


class LoginForm(AdminAuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request
        client = client_of(self.request)
        keys = {FOR_AN_ACCOUNT: (client, self.cleaned_data.get("username")), FOR_ALL_ACCOUNTS: client}
        # Spent first and given back on success, so that guesses sent all at once are counted too.
        if not all(allowance.spend(key) for allowance, key in keys.items()):
            message = _("Too many failed logins from this address. Try again in %(minutes)d minutes.")
            raise ValidationError(message % {"minutes": _PERIOD_MINUTES}, "throttled")
        cleaned = super().clean()
        for allowance, key in keys.items():
            allowance.spend(key, -1)
        return cleaned
