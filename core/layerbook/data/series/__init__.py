"""Laying rows out in time, splitting them, and finding a forecast's season and trend."""
