from collections.abc import Callable

from django import forms
from django.utils.translation import gettext_lazy

from attribution.records.errors import InputError
from attribution.records.messages import say
from attribution.text.language import LANGUAGES, language
from dashboard.notices import mail, webhooks
from dashboard.notices.models import Topic, Webhook
from dashboard.site.forms import EditsForm


def _topics() -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple({"class": "checks"})
    return forms.MultipleChoiceField(
        label=gettext_lazy("What to send"), choices=Topic.choices, initial=Topic.values, widget=widget
    )


def _language() -> forms.ChoiceField:
    return forms.ChoiceField(
        label=gettext_lazy("Language of the notices"), choices=list(LANGUAGES.items()), initial=language.get
    )


class WebhookForm(forms.Form):
    service = forms.ChoiceField(choices=Webhook.Service.choices, label=gettext_lazy("Service"))
    address = forms.CharField(
        label=gettext_lazy("Webhook address"), max_length=1000, widget=forms.TextInput({"autocomplete": "off"})
    )
    secret = forms.RegexField(
        r"^[A-Za-z0-9]+$",
        label=gettext_lazy("Signing secret (DingTalk only, optional)"),
        required=False,
        strip=True,
        max_length=200,
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    topics = _topics()
    language = _language()

    def clean_address(self) -> str:
        return _checked(webhooks.check_address, self.cleaned_data["address"], self.cleaned_data.get("service", ""))

    def clean_secret(self) -> str:
        if self.cleaned_data["secret"] and self.cleaned_data.get("service") != Webhook.Service.DINGTALK:
            raise forms.ValidationError(say("notice.secret_unused"))
        return self.cleaned_data["secret"]


class MailboxForm(EditsForm):
    address = forms.EmailField(
        label=gettext_lazy("Your address"),
        required=False,
        max_length=254,
        help_text=gettext_lazy("Empty means no mail."),
    )
    topics = _topics()
    language = _language()

    def clean_address(self) -> str:
        return self.cleaned_data["address"] and _checked(mail.check_address, self.cleaned_data["address"])


def _checked(check: Callable[..., None], address: str, *more: str) -> str:
    try:
        check(address, *more)
    except InputError as error:
        raise forms.ValidationError(str(error)) from None
    return address
