"""Scores per camera, and the tables, plots and reports that show them."""
