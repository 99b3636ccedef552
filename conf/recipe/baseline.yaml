# @package _global_
# The same run without the virtual view. It needs no depth.
recipe_name: baseline
max_angle: 0
