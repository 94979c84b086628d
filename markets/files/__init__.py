"""Reads forecast files into a checked `Dataset`. No Django, so that `score` needs no database."""
