from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.utils.translation import gettext_lazy, pgettext_lazy

from dashboard.teams.models import Role, Team, User


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": gettext_lazy("Wrong username or password.")}


class SignUpForm(UserCreationForm):
    class Meta(UserCreationForm.Meta):
        model = User

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = gettext_lazy("Your teammates see this name. Letters, digits and @ . + - _")
        self.fields["password1"].help_text = gettext_lazy("At least 8 characters, and not a common password.")
        self.fields["password2"].help_text = ""
        self.fields["password2"].label = gettext_lazy("Password again")


class FirstAccountForm(SignUpForm):
    team = forms.CharField(
        label=gettext_lazy("Team name"),
        max_length=100,
        initial=gettext_lazy("My team"),
        help_text=gettext_lazy("You can rename it later."),
    )


class TeamForm(forms.ModelForm):
    class Meta:
        model = Team
        fields = ["name"]
        labels = {"name": gettext_lazy("Team name")}


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices,
        label=pgettext_lazy("in a team", "Role"),
        coerce=lambda value: Role(int(value)),
        initial=Role.EDITOR,
    )


class InvitationForm(RoleForm):
    note = forms.CharField(label=gettext_lazy("Who it is for (optional)"), max_length=100, required=False)
