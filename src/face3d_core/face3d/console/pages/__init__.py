"""One module a page. Each has its routes, and a template of the same name."""
