"""Every feature that users wait for, timed beside its peer. Run with `make bench`."""
