"""What pretrained models see in a frame: depth and people."""
