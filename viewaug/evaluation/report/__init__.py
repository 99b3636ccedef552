"""Comparing runs: tables, plots, and the page that holds them."""
