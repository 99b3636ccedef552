"""Histograms of optical flow around the person, under a linear head."""
