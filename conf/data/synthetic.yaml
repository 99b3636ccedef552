# Rendered people: eight actions, four cameras, exact depth. See docs/synthetic.md.
_target_: viewaug.data.readers.synthetic.read_synthetic
name: synthetic
root: ${cache_dir}/synthetic
train_views: [1] # 1 front, 2 at 45 degrees, 3 side, 4 above
skip_bad: false

subjects: 20
takes: 6 # of each action by each subject, on camera 1
other_takes: 1 # on each of the other cameras
size: 72 # pixels, square
fps: 12
seed: 0
