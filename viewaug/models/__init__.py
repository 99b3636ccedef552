"""Backbones, and their split at a block."""
