"""The style sheets that pages link and exported files hold. Later ones override earlier ones."""

STYLE_SHEETS = {
    "site": ["site/frame.css", "site/controls.css", "site/content.css", "site/media.css"],
    "report": ["report/summary.css", "report/figures.css", "report/media.css", "report/follow-up.css"],
}
