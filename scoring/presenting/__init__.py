"""What the templates draw, worked out with no Django, so that `score --html` shows the site's own pages."""
