"""A board as files that need no server: a whole site, or one page."""
