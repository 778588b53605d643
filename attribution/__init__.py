"""What the evidence says. No Django, no Bokeh, no database."""
