"""DAHLIA (Vaquette et al., 2017): long recordings, read through a manifest of segments."""

from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.readers.manifest import find_table, read_manifest
from viewaug.errors import UserError

_TEMPLATE = """\
video,label,view,subject,start,end
path/to/recording_camera1.mp4,first activity,1,person01,0:12,4:30
path/to/recording_camera1.mp4,second activity,1,person01,4:41.5,9:02
path/to/recording_camera2.mp4,first activity,2,person01,0:12,4:30
path/to/recording_camera3.mp4,first activity,3,person01,0:12,4:30"""


def read_dahlia(
    root: Path, depth_registered: bool = False, encoding: str = "utf-8-sig"
) -> list[Clip]:
    if find_table(root) is None:
        expected = root if root.suffix and not root.is_dir() else root / "manifest.csv"
        raise UserError(
            f"There is no {expected}.\n"
            "DAHLIA comes from CEA LIST: request it at www-mobilemii.cea.fr, and set data.root to "
            "its folder. Its layout is not public, so it is read through a manifest that you "
            "write: one row per activity and camera, with the views named 1, 2 and 3, and paths "
            f"relative to the manifest. Fill in this template:\n\n{_TEMPLATE}"
        )
    return read_manifest(root, depth_registered, encoding)
