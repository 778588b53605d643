"""Every form is laid out alike: `{{ form }}`, or `{{ form.name.as_field_group }}` for one field."""

from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "site/form.html"
    field_template_name = "site/field.html"
