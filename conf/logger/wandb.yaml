project: viewaug
entity: null
group: null # a sweep's jobs share one
name: null
mode: null # online, offline or disabled; null is offline unless you are logged in
pictures: false # true sends pictures of the training footage to W&B
