"""The report: one HTML file that needs no network."""

from eigenlens.views.report.page import inline_report, render_report

__all__ = ["inline_report", "render_report"]
