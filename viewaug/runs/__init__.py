"""The run folder: its format, writing it, and loading it safely."""
