# The root of every command's config. docs/configuration.md explains each key.
defaults:
  - declared # the keys and defaults of viewaug/config/settings.py
  - _self_
  - model: x3d_tiny
  - data: synthetic
  - protocol: views
  - recipe: robust
  - trainer: default
  - logger: wandb
  - override hydra/job_logging: none

events:
  background: ${oc.select:_learns_background.${oc.select:data.name,other},false}
_learns_background: # a public dataset keeps the protocol of its papers
  manifest: true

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
