"""Giving cells a meaning: numbers, categories, dates or text."""
