"""The array kernels under Unity's value types. Leading axes broadcast, and results are float64."""

from .euler import euler_to_quaternion, inspector_angles, lock_distance, nearest_euler, quaternion_to_euler
from .hierarchy import local_to_world, lossy_scale
from .matrices import change_basis, decompose, inverse, inverse_orthogonal, look_at, multiply_point, multiply_point_3x4, multiply_vector, trs, valid_trs, view_matrix
from .quaternions import angle_axis_to_quaternion, angle_between, conjugate, from_to_rotation, lerp, lerp_unclamped, look_rotation, matrix_to_quaternion, multiply, normalize_quaternion, quaternion_angle, quaternion_to_angle_axis, quaternion_to_matrix, rotate, rotate_towards, slerp, slerp_unclamped
from .vectors import cross, dot, from_cylindrical, from_spherical, magnitude, normalize, project, project_on_plane, signed_angle, to_cylindrical, to_spherical, vector_angle, vector_lerp, vector_slerp

__all__ = ['angle_axis_to_quaternion', 'angle_between', 'change_basis', 'conjugate', 'cross', 'decompose', 'dot', 'euler_to_quaternion', 'from_cylindrical', 'from_spherical', 'from_to_rotation', 'inspector_angles', 'inverse', 'inverse_orthogonal', 'lerp', 'lerp_unclamped', 'local_to_world', 'lock_distance', 'look_at', 'look_rotation', 'lossy_scale', 'magnitude', 'matrix_to_quaternion', 'multiply', 'multiply_point', 'multiply_point_3x4', 'multiply_vector', 'nearest_euler', 'normalize', 'normalize_quaternion', 'project', 'project_on_plane', 'quaternion_angle', 'quaternion_to_angle_axis', 'quaternion_to_euler', 'quaternion_to_matrix', 'rotate', 'rotate_towards', 'signed_angle', 'slerp', 'slerp_unclamped', 'to_cylindrical', 'to_spherical', 'trs', 'valid_trs', 'vector_angle', 'vector_lerp', 'vector_slerp', 'view_matrix']
