"""Tables, figures and the report: everything that shows a finished analysis."""
