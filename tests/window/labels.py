"""Finds a label on the screen by its look, since Blender tells a script nothing of where its buttons are."""

import blf
import gpu
import numpy as np
from mathutils import Matrix

_HEIGHT, _BASELINE, _MARGIN = 14, 3, 7
_LEAST_LIKENESS = 0.78


def find_label(screen, text, size):
    """The x and y of the middle of `text` in a picture, or None. A label that holds more words does not count."""
    pixels, wanted = _blurred(np.asarray(screen.convert("L"), dtype=float)), _blurred(_rendered(text, size))
    if wanted.shape[1] > pixels.shape[1]:
        return None
    wanted -= wanted.mean()
    ones = np.ones_like(wanted)
    variance = _correlated(pixels**2, ones) - _correlated(pixels, ones) ** 2 / wanted.size
    likeness = _correlated(pixels, wanted) / np.sqrt(np.maximum(variance, wanted.size) * (wanted**2).sum())
    if likeness.max() < _LEAST_LIKENESS:
        return None
    top, left = np.argwhere(likeness >= likeness.max() - 0.01)[0]
    return int(left) + wanted.shape[1] // 2, int(top) + _HEIGHT // 2


def _blurred(pixels):
    """Blender may place each letter a part of a pixel to the side."""
    return (pixels[:, :-2] + 2 * pixels[:, 1:-1] + pixels[:, 2:]) / 4


def _correlated(pixels, pattern):
    """The sum of products for each place at which the pattern fits in the picture."""
    spectrum = np.fft.rfft2(pixels) * np.fft.rfft2(pattern, pixels.shape).conj()
    rows, columns = np.subtract(pixels.shape, pattern.shape) + 1
    return np.fft.irfft2(spectrum, pixels.shape)[:rows, :columns]


def _rendered(text, size):
    """The text in the interface's own font, light on dark, with some room at both ends."""
    blf.size(0, size)
    width = round(blf.dimensions(0, text)[0]) + 2 * _MARGIN
    canvas = gpu.types.GPUOffScreen(width, _HEIGHT)
    with canvas.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 0))
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(
            Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / _HEIGHT, 1, 1))
        )
        blf.color(0, 1, 1, 1, 1)
        blf.position(0, _MARGIN, _BASELINE, 0)
        blf.draw(0, text)
    pixels = np.array(canvas.texture_color.read().to_list(), dtype=float)[::-1, :, 3]
    canvas.free()
    return pixels
