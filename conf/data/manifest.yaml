_target_: viewaug.data.readers.manifest.read_manifest
name: manifest
root: ${oc.env:VIEWAUG_DATA,data}/manifest
depth_registered: false # true if each depth map lines up with its colour frame; it then replaces MiDaS
encoding: utf-8-sig # UTF-8, with or without a byte-order mark
skip_bad: false # true leaves bad clips out, and lists them
