defaults:
  - _self_
  - data: synthetic
  - protocol: views
  - model: x3d_tiny
  - recipe: paper
  - trainer: default
  - logger: wandb

method: x3d # or rgbd
seed: 0
batch_size: 16
cache_dir: ${oc.env:VIEWAUG_CACHE,${oc.env:HOME,.}/.cache/viewaug}
