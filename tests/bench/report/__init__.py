"""Turns what was measured into text, tables and a chart."""
