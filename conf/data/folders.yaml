_target_: viewaug.data.readers.folders.read_folders
name: folders
root: ${oc.env:VIEWAUG_DATA,data}/folders
subject_pattern: null # a regular expression that finds the subject in a video's name
skip_bad: false # true leaves bad clips out, and lists them
