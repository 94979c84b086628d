"""What the templates draw, worked out with no Django, so that `publish` shows the site's own pages."""
