_target_: viewaug.data.readers.dahlia.read_dahlia
name: dahlia
root: ${oc.env:VIEWAUG_DATA,data}/dahlia
depth_registered: false # true if each depth map lines up with its colour frame; it then replaces MiDaS
encoding: utf-8-sig # UTF-8, with or without a byte-order mark
train_views: [1]
skip_bad: false # true leaves bad clips out, and lists them
