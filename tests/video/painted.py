"""Videos with each frame's number painted into it, in the forms that trouble decoders."""

from fractions import Fraction

import av
import numpy as np

BITS, FPS = 12, 30


def paint(number, height=32, stripe=8):
    """Bits as stripes. The red band along the top shows which way is up."""
    stripes = np.repeat([number >> bit & 1 for bit in range(BITS)], stripe) * 255
    frame = np.tile(stripes.astype(np.uint8)[None, :, None], (height, 1, 3))
    frame[: height // 4] = (255, 0, 0)
    return frame


def number_in(frame):
    height, width = frame.shape[:2]
    stripes = frame[height * 3 // 4, (2 * np.arange(BITS) + 1) * width // (2 * BITS), 1]
    return sum(1 << int(bit) for bit in np.flatnonzero(stripes > 127))


def write(path, ticks, codec="libx264", pixels="yuv420p", rotation=0, muxer=None, **options):
    """Frame `n` is shown from `ticks[n] / FPS` seconds. `rotation` is stored as a tag."""
    if codec == "libx264":
        options = {"x264-params": "keyint=24:bframes=3:b-adapt=0:scenecut=0"} | options
    with av.open(str(path), "w", options=muxer) as container:
        stream = container.add_stream(codec, FPS, options=options)
        encoder = stream.codec_context
        encoder.height, encoder.width = np.rot90(paint(0), -rotation // 90).shape[:2]
        encoder.pix_fmt, encoder.thread_count = pixels, 1
        if rotation:
            stream.set_display_rotation(rotation)
        for number, tick in enumerate(ticks):
            stored = np.rot90(paint(number), -rotation // 90)
            frame = av.VideoFrame.from_ndarray(stored.copy(), "rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
