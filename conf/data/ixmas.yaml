_target_: viewaug.data.readers.ixmas.read_ixmas
name: ixmas
root: ${oc.env:VIEWAUG_DATA,data}/ixmas
all_classes: false # true adds pointing and throwing to the usual 11
train_views: [1]
skip_bad: false # true leaves bad clips out, and lists them
