architecture: small # 48 pixels in, 512 features out
root: true # take the square root of the Fourier pyramid
weights: null # a run whose pose model is used instead of training

motions: 3000
poses: 339 # clusters
steps: 1600 # 0 leaves the network untrained
batch_size: 128
lr: 3.0e-3
weight_decay: 0.05
