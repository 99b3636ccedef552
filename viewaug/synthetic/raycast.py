"""Exact ray casting of round-ended cylinders and of boxes.

Every ray is scaled to z = 1 in the camera's frame, so that the distance along it is z-depth.
A lens is (fx, fy, cx, cy).
"""

import math

import numpy as np
from numba import njit

Vector = tuple[float, float, float]
Lens = tuple[float, float, float, float]

NEAR = 1e-3
FAR = 1e9

# Not `fastmath`: a wall parallel to a ray is at infinity.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp"})


def lens_of(K: np.ndarray) -> Lens:
    return float(K[0, 0]), float(K[1, 1]), float(K[0, 2]), float(K[1, 2])


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _along(origin: Vector, direction: Vector, distance: float) -> Vector:
    return (
        origin[0] + distance * direction[0],
        origin[1] + distance * direction[1],
        origin[2] + distance * direction[2],
    )


@kernel
def _axis(ends: np.ndarray) -> tuple[Vector, Vector, float]:
    """A limb's start, direction and length."""
    start = (ends[0, 0], ends[0, 1], ends[0, 2])
    span = _along((ends[1, 0], ends[1, 1], ends[1, 2]), start, -1.0)
    length = math.sqrt(_dot(span, span))
    return start, _along((0.0, 0.0, 0.0), span, 1 / max(length, 1e-12)), length


@kernel
def _hit(ray: Vector, start: Vector, axis: Vector, length: float, radius: float) -> float:
    """The depth at which a ray enters a limb, or FAR."""
    ray_ray, ray_axis, start_axis = _dot(ray, ray), _dot(ray, axis), _dot(start, axis)
    a = max(ray_ray - ray_axis * ray_axis, 1e-12)
    b = _dot(ray, start) - ray_axis * start_axis
    discriminant = b * b - a * (_dot(start, start) - start_axis * start_axis - radius * radius)
    if discriminant < 0:
        return FAR
    depth = (b - math.sqrt(discriminant)) / a
    offset = depth * ray_axis - start_axis
    if 0 < offset < length:
        return depth
    centre = _along(start, axis, 0.0 if offset <= 0 else length)
    b = _dot(ray, centre)
    discriminant = b * b - ray_ray * (_dot(centre, centre) - radius * radius)
    return FAR if discriminant < 0 else (b - math.sqrt(discriminant)) / ray_ray


@kernel
def _span(ends: np.ndarray, radius: float, axis: int, lens: Lens, size: int) -> tuple[int, int]:
    """The columns (axis 0) or rows (axis 1) that a limb can cover."""
    low, high = FAR, -FAR
    for end in range(2):
        across, depth = ends[end, axis], ends[end, 2]
        if depth - radius < NEAR:
            return 0, size
        for z in (depth - radius, depth + radius):
            low, high = min(low, (across - radius) / z), max(high, (across + radius) / z)
    focal, centre = lens[axis], lens[axis + 2]
    return max(math.ceil(low * focal + centre), 0), min(math.floor(high * focal + centre) + 1, size)


@kernel
def trace_limbs(
    ends: np.ndarray, radii: np.ndarray, lens: Lens, depth: np.ndarray, owner: np.ndarray
) -> None:
    """Draw limbs, (N, 2, 3) in the camera's frame, over `depth`; `owner` gets their numbers."""
    fx, fy, cx, cy = lens
    for limb in range(len(radii)):
        start, axis, length = _axis(ends[limb])
        top, bottom = _span(ends[limb], radii[limb], 1, lens, depth.shape[0])
        left, right = _span(ends[limb], radii[limb], 0, lens, depth.shape[1])
        for row in range(top, bottom):
            for column in range(left, right):
                ray = ((column - cx) / fx, (row - cy) / fy, 1.0)
                z = _hit(ray, start, axis, length, radii[limb])
                if NEAR < z < depth[row, column]:
                    depth[row, column] = z
                    owner[row, column] = limb


@kernel
def paint_limbs(
    ends: np.ndarray,
    lens: Lens,
    depth: np.ndarray,
    owner: np.ndarray,
    cloth: np.ndarray,
    weave: tuple[float, float],
    light: Vector,
    image: np.ndarray,
) -> None:
    """Colour the pixels that limbs own.

    `cloth` is (N, 2, 3): the two colours of their checks, which are `weave` metres long and wide.
    """
    fx, fy, cx, cy = lens
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            limb = owner[row, column]
            if limb < 0:
                continue
            start, axis, length = _axis(ends[limb])
            z = float(depth[row, column])
            point = _along(((column - cx) / fx * z, (row - cy) / fy * z, z), start, -1.0)
            offset = _dot(point, axis)
            normal = _along(point, axis, -min(max(offset, 0.0), length))
            shade = 0.72 + 0.28 * _dot(normal, light) / math.sqrt(_dot(normal, normal))
            check = (math.floor(offset / weave[0]) + math.floor(normal[0] / weave[1] + 0.5)) & 1
            for channel in range(3):
                image[row, column, channel] = shade * cloth[limb, check, channel]


@kernel
def trace_boxes(
    origin: np.ndarray, rays: np.ndarray, boxes: np.ndarray, depth: np.ndarray, face: np.ndarray
) -> None:
    """Cast (P, 3) rays at (N, 2, 3) boxes. The first, the room, is seen from within.

    `depth` starts at FAR. `face` gets 3 * the box's number + the axis that the face is across.
    """
    for pixel in range(len(rays)):
        for box in range(len(boxes)):
            enter, leave, enter_axis, leave_axis = -FAR, FAR, 0, 0
            for axis in range(3):
                first = (boxes[box, 0, axis] - origin[axis]) / rays[pixel, axis]
                second = (boxes[box, 1, axis] - origin[axis]) / rays[pixel, axis]
                if min(first, second) > enter:
                    enter, enter_axis = min(first, second), axis
                if max(first, second) < leave:
                    leave, leave_axis = max(first, second), axis
            z, axis = (leave, leave_axis) if box == 0 else (enter, enter_axis)
            if enter <= leave and NEAR < z < depth[pixel]:
                depth[pixel], face[pixel] = z, 3 * box + axis
