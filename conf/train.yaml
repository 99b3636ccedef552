# The root of every command's config. docs/configuration.md explains each key.
defaults:
  - _self_
  - data: synthetic
  - protocol: views
  - model: x3d_tiny
  - recipe: robust
  - trainer: default
  - logger: wandb
  - override hydra/job_logging: none

method: x3d # or rgbd
seed: 0
batch_size: 16
workers: null # loader processes; null is none on a CPU, and up to 8 beside a GPU
cache_dir: ${oc.env:VIEWAUG_CACHE,'~/.cache/viewaug'}
resume: null # a run to continue; or true, for whatever the output folder holds
preview_clips: 4

# The virtual view. The recipe sets max_angle, and the model sets block.
max_angle: 0
yaw: null # [low,high]; null follows max_angle
pitch: null # positive looks from above
views: 1
block: 3 # 0 to 4; or input, which turns the subject's own pixels
control: null # affine, flat or shuffled: the same view without its geometry

robust: # what recipe=robust adds; all off here
  motion: 0 # how far the still picture is faded in favour of motion
  replace: 0 # the share of a batch that gives way to its virtual views; 0 adds them instead
  from_above: false # pitch runs from -1/18 to 2/3 of max_angle

clip: # what the network sees; the model sets frames, height and width
  seconds: 4 # a longer clip is cut into windows of this length

frames: # what the cache holds; the model sets short_side
  max_fps: 15

crop: # person crops
  detector: null # faster_rcnn or detr
  weights: null # null is COCO's
  margin: 0.1
  rate: 2 # detections a second
  threshold: 0.7

depth: # for training clips only
  source: auto # registered sensor depth where a clip has it, else MiDaS; or midas, or sensor
  model: Intel/dpt-large
  size: 384
  keyframes: null # for each clip; null follows rate
  rate: 1 # keyframes a second, on average
  short_side: 64
  near: 2
  far: 6

camera: # for clips whose dataset gives no intrinsics
  intrinsics: null # [fx,fy,cx,cy]
  fov: 60

augment:
  flip: 0.5
  crop: 0.8
  colour: 0.3

optim: # the model sets lr
  start_lr: 1.0e-6
  warmup_epochs: 3
  decay: 0.94
  weight_decay: 0.05
  label_smoothing: 0.0
  muon: false # true gives the weight matrices to Muon, and leaves the rest to AdamW

hydra:
  output_subdir: null # Hydra would write before the folder is known to be free; see config.yaml
  callbacks:
    comparison:
      _target_: viewaug.cli.sweep.Comparison
  hydra_logging:
    loggers: # or every download's requests are printed
      httpx: {level: WARNING}
      httpx2: {level: WARNING}
      timm: {level: WARNING}
  job:
    name: viewaug
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
  help:
    template: |-
      Usage: viewaug train|check|prepare|preview [-m] [KEY=VALUE]...
             viewaug evaluate RUN [KEY=VALUE]...

        +experiment=ixmas data.root=/data/ixmas    an experiment, on your copy of its data
        -m max_angle=0,20,40,60 seed=0,1,2         a sweep
        --config-dir my_conf +experiment=mine      your own experiments and datasets

      Groups, chosen with GROUP=NAME:

      $APP_CONFIG_GROUPS
      Keys, set with KEY=VALUE:

      $CONFIG
