# @package _global_
# Geara et al.: yaw and pitch uniform within max_angle, about the subject.
recipe_name: paper
max_angle: 60
