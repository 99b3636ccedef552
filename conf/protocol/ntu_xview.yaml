# NTU cross-view: 37,920 training and 18,960 test clips in NTU 60.
defaults:
  - cross_view
  - _self_

train_views: [2, 3]
