"""Bokeh charts, drawn from report records only."""
