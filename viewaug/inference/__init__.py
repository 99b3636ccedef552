"""A trained run at work: predictions, timelines and export."""
