"""Turns tables with one row per forecast, whatever their layout was, into a checked dataset."""
