from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext

from dashboard.manuals.markup import Document
from dashboard.teams.models import User

LONGEST_MANUAL, MOST_LINES, MOST_EVIDENCE = 100_000, 3000, 60
LONGEST_COMMENT = 10_000


class DraftForm(forms.Form):
    base = forms.CharField(strip=False, required=False, widget=forms.HiddenInput({"data-keep-too": True}))
    text = forms.CharField(strip=False, max_length=LONGEST_MANUAL)

    def clean_base(self) -> str:
        return _within_lines(self.cleaned_data["base"], 3 * MOST_LINES)  # a conflict keeps both versions

    def clean_text(self) -> str:
        text = _within_lines(self.cleaned_data["text"], MOST_LINES)
        if len(Document(text).references) > MOST_EVIDENCE:
            refusal = gettext("A manual holds at most %(most)s charts and tables from reports.")
            raise forms.ValidationError(refusal, params={"most": MOST_EVIDENCE})
        return text


class NoteForm(forms.Form):
    note = forms.CharField(required=False, max_length=LONGEST_COMMENT)


class ReviewersForm(forms.Form):
    reviewers = forms.ModelMultipleChoiceField(User.objects.none(), required=False)

    def __init__(self, data: Any, team_id: UUID) -> None:
        super().__init__(data)
        self.fields["reviewers"].queryset = User.objects.filter(memberships__team=team_id)  # type: ignore[attr-defined]


class SubmitForm(NoteForm, ReviewersForm):
    version = forms.IntegerField()


class CommentForm(forms.Form):
    revision = forms.UUIDField(required=False)
    section = forms.CharField(required=False, max_length=LONGEST_MANUAL)
    text = forms.CharField(max_length=LONGEST_COMMENT)


def _within_lines(text: str, most: int) -> str:
    if len(text.splitlines()) > most:
        refusal = gettext("A manual has at most %(most)s lines.")
        raise forms.ValidationError(refusal, params={"most": f"{MOST_LINES:,}"})
    return text
