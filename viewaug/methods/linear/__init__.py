"""A linear head over fixed features, fitted in closed form. Several methods share it."""
