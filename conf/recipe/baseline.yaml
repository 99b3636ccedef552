# @package _global_
# The same run without the virtual view. It needs no depth.
max_angle: 0
