"""Files whose bytes show that they break off, though FFmpeg says nothing of it."""

from pathlib import Path
from struct import unpack_from
from uuid import UUID

from viewaug.video.fragments import broken_fragment

_ASF_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_ASF_BROADCAST = 1
"""The flag of a header that was written before the sizes were known."""
_TS_PACKETS = {188: 0, 192: 4, 204: 0}
"""Each size of a transport stream's packets, and where in them the sync byte lies."""
_TS_SYNC, _TS_TAIL = b"\x47", 2048


def length_before_cut(path: Path, container: str) -> float | None:
    """The seconds that a cut file had, or 0 if nothing says. None unless it is plainly cut."""
    if container == "asf":
        return _asf_length_before_cut(path)
    if container == "mpegts":
        return 0.0 if _ends_inside_a_packet(path) else None
    return 0.0 if container.startswith("mov") and broken_fragment(path) else None


def _asf_length_before_cut(path: Path) -> float | None:
    """The packets follow the header. Losing only the index that follows them loses no picture."""
    with path.open("rb") as file:
        header_size = int.from_bytes(file.read(24)[16:], "little")
        header = file.read(min(header_size, path.stat().st_size))
    properties = header.partition(_ASF_PROPERTIES)[2]
    if len(properties) < 88:
        return None
    played, _, preroll, flags = unpack_from("<3QI", properties, 48)
    data_size = int.from_bytes(header[-8:], "little")
    if flags & _ASF_BROADCAST or header_size + data_size <= path.stat().st_size:
        return None
    return played / 1e7 - preroll / 1e3


def _ends_inside_a_packet(path: Path) -> bool:
    """A transport stream states no length, so a cut between two packets looks like an end."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TS_TAIL, 0))
        tail = file.read()
    spare_bytes = [
        (len(tail) - first + lead) % size
        for size, lead in _TS_PACKETS.items()
        for first in range(size)
        if not tail[first::size].strip(_TS_SYNC)
    ]
    return bool(spare_bytes) and all(spare_bytes)
