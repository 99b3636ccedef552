enabled: true # false describes a clip by its histogram alone
widths: [1000, 1000, 2000] # of the sigmoid layers; a last, linear one has codebook.words
keep_input: false # true adds the histogram itself to the layers' outputs
weights: null # a run whose codebook and NKTM are used instead of training

motions: 2000 # each seen from 18 views
steps: 800
batch_size: 256
optimiser: adamw # one cycle; or sgd, whose rate falls tenfold every 1,000 steps
lr: 7.0e-4
weight_decay: 0.01
gain: 3 # of the sigmoid layers' Xavier initialisation
dropout: 0.3
input_dropout: 0.3 # hides words, as occlusion does
