# @package _global_
# Liu's RGB-D method, sized for a CPU. Add it to any dataset with +rgbd=default. See docs/rgbd.md.
defaults:
  - /nktm: default
  - /pose_model: small

method: rgbd
streams: [rgb, depth]
mocap: null # a BVH or skeleton file, or a folder of them; null generates motions

trajectories:
  short_side: 240 # frames are shrunk or enlarged to this
  flow: lucas_kanade # or farneback
  refill: 15 # frames after which a tracked point no longer keeps others out of its cell
  min_spread: 1.732 # pixels; a path whose standard deviation is less on both axes is static
  limit: 10000 # for each clip; beyond it, a random sample is kept

codebook:
  words: 2000
  mirror: true # a path and its mirror image are one word; false if left and right are classes

classifier:
  ridge: 0.01 # the paper's λ
  sparse_weight: 0.35 # λ₁
  sparsity: 50 # k
  equal_weight: false # true gives both streams the same norm; false weighs them by their length
