"""Any table or figure as Markdown, CSV, LaTeX or HTML."""
