"""Blender's images, as files and as pixels."""

import hashlib
import io
import os
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import bpy
import numpy as np

from ....asset import Image
from ....asset.materials import UnreadableImageError
from ....settings import Settings
from ....steps import Steps
from ....unity.batch.arrays import Floats
from ...data.custom_properties import custom_properties

_SUFFIXES = {
    "JPEG": ".jpg",
    "TARGA": ".tga",
    "TARGA_RAW": ".tga",
    "OPEN_EXR": ".exr",
    "TIFF": ".tif",
    "BMP": ".bmp",
    "HDR": ".hdr",
    "WEBP": ".webp",
}
# Blender reads these formats and Unity does not.
_NOT_FOR_UNITY = (".webp", ".avif", ".jp2", ".j2c", ".dpx", ".cin", ".rgb", ".rgba", ".sgi", ".bw")
_IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|tga|exr|tiff?|bmp|hdr|psd|webp)(?=(\.\d+)?$)", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_LINEAR_SPACES = ("Linear Rec.709", "Linear", "scene_linear")
_PNG_START, _JPEG_START = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"
_HEADER_SIZE = 32768
# What Git LFS leaves in place of a file is smaller than this.
_SMALL_FILE = 1024

Coverage = Literal["opaque", "cutout", "blend"]


class Images:
    """Gives one `SourceImage` for each image, however many materials use it."""

    def __init__(self, settings: Settings) -> None:
        self.of = cache(lambda image: SourceImage(image, settings))


class SourceImage:
    """The `Pixels` of one of Blender's images. It finds each fact when it is first asked for."""

    def __init__(self, image: Any, settings: Settings) -> None:
        self.image, self._settings = image, settings
        self._coverage: dict[str, Coverage] = {}

    @property
    def name(self) -> str:
        return _file_stem(self.image)

    @cached_property
    def file(self) -> Image:
        """Its path is absolute, and it has content where no file on disk holds what Blender shows."""
        image, path, content = self.image, self._path, None
        if self._needs_png:
            path = path.with_suffix(".png") if self._has_file_name else Path(f"{self.name}.png")
            content = _as_png(self._decode())
        elif image.packed_file and not (
            self._has_file_name and path.is_file() and path.read_bytes() == image.packed_file.data
        ):
            content = image.packed_file.data
        holder = bpy.path.abspath(image.library.filepath) if image.library else bpy.data.filepath
        properties = custom_properties(image, self._settings)
        has_alpha, follows_source = image.alpha_mode != "NONE", image.filepath[:2] == "//"
        return Image(_plain_name(image), str(path), content, has_alpha, follows_source, properties, holder)

    def digest(self) -> str:
        return self._digest

    def read(self) -> Steps[Floats]:
        yield "long"
        return self._decode()

    def require_pixels(self) -> None:
        if not self.size[0]:
            raise UnreadableImageError(f"The image {self.image.name} cannot be read: {self.image.filepath}")

    @cached_property
    def trouble(self) -> str:
        """Why it has no pixels, if so. A file that starts and ends as an image does is trusted without decoding it."""
        if self._is_in_memory:
            return ""
        if not self.image.packed_file and not any(path.is_file() for path in self._tile_paths):
            return "is missing"
        start, end = self._file_ends
        if self._tile_paths[0].suffix.lower() in (".png", ".jpg", ".jpeg"):
            looks_whole = b"IEND" in end if start.startswith(_PNG_START) else start.startswith(_JPEG_START)
        else:
            looks_whole = len(start) > _SMALL_FILE
        return "" if looks_whole or self.size[0] else "cannot be read"

    @cached_property
    def size(self) -> tuple[int, int]:
        """Zero for an image that cannot be read."""
        with self._loaded() as image:
            return image.size[0], image.size[1]

    @property
    def is_plain(self) -> bool:
        """Whether Unity can read it as Blender does: one still picture, in sRGB or linear."""
        is_known = self.image.colorspace_settings.name in ("sRGB", *_LINEAR_SPACES) or self.is_data
        return is_known and self.image.source in ("FILE", "GENERATED")

    @property
    def is_data(self) -> bool:
        return self.image.colorspace_settings.is_data

    @cached_property
    def is_srgb(self) -> bool:
        """Whether its file is encoded as sRGB, which a PNG that is made here of a float image is too."""
        if self.is_data:
            return False
        return self.image.colorspace_settings.name == "sRGB" or (self._needs_png and self.image.is_float)

    @cached_property
    def peak(self) -> float:
        """No value in the image is above this."""
        if self._path.suffix.lower() in (".exr", ".hdr") or (self.image.has_data and self.image.is_float):
            with suppress(UnreadableImageError), self._loaded() as image:
                self.require_pixels()
                return max(1.0, float(_pixels_of(image).max()))
        return 1.0

    def coverage(self, channel: str = "a") -> Coverage:
        """What kind of transparency a channel gives when it is used as alpha."""
        if channel == "a" and self._lacks_alpha():
            return "opaque"
        if channel not in self._coverage:
            try:
                self._coverage[channel] = _coverage_of(self._decode()[..., {"r": 0, "b": 2, "a": 3}.get(channel, 1)])
            except UnreadableImageError:
                self._coverage[channel] = "cutout"
        return self._coverage[channel]

    @contextmanager
    def for_cycles(self) -> Iterator[Any]:
        """The image, or a temporary one with its unsaved paint, since Cycles would read its file."""
        image = self.image
        if not image.is_dirty or image.source != "FILE":
            yield image
            return
        painted: Any = bpy.data.images.new(image.name, *image.size, alpha=True, float_buffer=image.is_float)
        try:
            if self.is_data or not image.is_float:
                painted.colorspace_settings.name = image.colorspace_settings.name
            painted.alpha_mode = image.alpha_mode
            painted.pixels.foreach_set(_pixels_of(image).ravel())
            yield painted
        finally:
            bpy.data.images.remove(painted)

    @cached_property
    def _digest(self) -> str:
        if self.trouble:
            return ""
        image = self.image
        found = hashlib.sha256(f"{image.colorspace_settings.name} {image.alpha_mode}".encode())
        if self._is_in_memory:
            with self._loaded() as loaded:
                found.update(f"{tuple(loaded.size)} {loaded.is_float}".encode())
                found.update(_pixels_of(loaded).data)
        elif image.packed_file:
            for packed in image.packed_files:
                found.update(packed.packed_file.data)
        else:
            for path in self._tile_paths:
                with suppress(OSError), path.open("rb") as file:
                    found.update(hashlib.file_digest(file, "sha256").digest())
        return found.hexdigest()

    @cached_property
    def _tile_paths(self) -> list[Path]:
        """Where the image's file is, or each of its UDIM tiles."""
        image, paths = self.image, []
        for number in [tile.number for tile in image.tiles] or [1001]:
            row, column = divmod(number - 1001, 10)
            typed = image.filepath.replace("\\", "/").replace("<UDIM>", str(number))
            typed = typed.replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
            paths.append(Path(os.path.normpath(Path(bpy.path.abspath(typed, library=image.library)).absolute())))
        return paths

    @cached_property
    def _has_file_name(self) -> bool:
        return bool(self.image.filepath and self._tile_paths[0].suffix) and self.image.source != "GENERATED"

    @cached_property
    def _path(self) -> Path:
        if self.image.packed_file and not self._has_file_name:
            # Blender knows the format only once it has loaded the image, which asking for its size does.
            with self._loaded() as image:
                return Path(self.name + (_SUFFIXES.get(image.file_format, ".png") if image.size[0] else ".png"))
        return self._tile_paths[0]

    @cached_property
    def _needs_png(self) -> bool:
        is_foreign = self._path.suffix.lower() in _NOT_FOR_UNITY and self._settings.path_mode == "AUTO"
        return bool((self._is_in_memory or is_foreign) and self.size[0])

    @property
    def _is_in_memory(self) -> bool:
        return self.image.is_dirty or self.image.source == "GENERATED"

    @cached_property
    def _file_ends(self) -> tuple[bytes, bytes]:
        """The header and the last bytes of its file."""
        packed = self.image.packed_file
        with suppress(OSError), io.BytesIO(packed.data) if packed else self._tile_paths[0].open("rb") as file:
            start = file.read(_HEADER_SIZE)
            file.seek(-min(len(start), 64), os.SEEK_END)
            return start, file.read()
        return b"", b""

    def _lacks_alpha(self) -> bool:
        """Whether the start of the file shows that it has no alpha, which saves decoding it."""
        if self.image.alpha_mode == "NONE":
            return True
        if self._is_in_memory:
            return False
        start, _ = self._file_ends
        header, has_pixels, _ = start.partition(b"IDAT")
        is_solid_png = start.startswith(_PNG_START) and has_pixels and header[25:26] < b"\4" and b"tRNS" not in header
        return bool(is_solid_png) or start.startswith(_JPEG_START)

    @contextmanager
    def _loaded(self) -> Iterator[Any]:
        """A copy that shows the file as it is now, and is freed afterward. With unsaved paint, the image itself."""
        if self.image.is_dirty:
            yield self.image
            return
        copy = self.image.copy()
        try:
            if self.image.library and not self.image.packed_file and self.image.source == "FILE":
                copy.filepath_raw = str(self._tile_paths[0])
            yield copy
        finally:
            bpy.data.images.remove(copy)

    def _decode(self) -> Floats:
        with self._loaded() as image:
            self.size = image.size[0], image.size[1]
            self.require_pixels()
            pixels, is_float = _pixels_of(image), image.is_float
        color, alpha = pixels[..., :3], pixels[..., 3:]
        if self.image.alpha_mode == "NONE":
            alpha[:] = 1
        # Blender holds a float image as linear and premultiplied, whatever its file is.
        if is_float and not self.is_data and self.image.alpha_mode != "CHANNEL_PACKED":
            np.divide(color, alpha, out=color, where=alpha > 0)
        if is_float and self.is_srgb:
            encode_srgb(color)
        return pixels


def encode_srgb(color: Floats) -> None:
    """Encode linear values in place, a row at a time to spare memory."""
    for row in color:
        row[:] = np.where(row <= 0.0031308, 12.92 * row, 1.055 * row.clip(0) ** (1 / 2.4) - 0.055)


def _pixels_of(image: Any) -> Floats:
    width, height = image.size
    pixels = np.empty((height, width, image.channels), dtype=np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.is_float:
        np.nan_to_num(pixels, copy=False, posinf=1.0, neginf=0.0)
    if image.channels < 4:
        color = np.broadcast_to(pixels, (height, width, 3))
        return np.concatenate([color, np.ones((height, width, 1), np.float32)], axis=2)
    return pixels


def _coverage_of(alpha: Floats) -> Coverage:
    """A cut-out may have smooth edges, but hardly any area that is partly clear."""
    if alpha.min() > 0.99:
        return "opaque"
    is_partial = (alpha > 0.02) & (alpha < 0.98)
    is_soft = is_partial.copy()
    reach = max(1, min(alpha.shape) // 512)
    for axis in (0, 1):
        is_soft &= np.roll(is_partial, reach, axis) & np.roll(is_partial, -reach, axis)
    visible = np.count_nonzero(alpha > 0.02)
    is_hard = np.count_nonzero(is_soft) <= 0.05 * visible and np.count_nonzero(is_partial) <= 0.4 * visible
    return "cutout" if is_hard else "blend"


def _plain_name(image: Any) -> str:
    """Importers name some images by their whole path."""
    return re.split(r"[/\\]", image.name)[-1] if _ABSOLUTE.match(image.name) else image.name


def _file_stem(image: Any) -> str:
    """Such as `rust.001` for the image `rust.png.001`."""
    return re.sub(r"[/\\]", "_", _IMAGE_SUFFIX.sub("", _plain_name(image))) or "Image"


def _as_png(pixels: Floats) -> bytes:
    """Blender's own save would mark the image as saved, and it would no longer warn of losing the paint."""
    height, width, _ = pixels.shape
    rows = np.pad(np.rint(255 * pixels.clip(0, 1)[::-1]).astype(np.uint8).reshape(height, -1), ((0, 0), (1, 0)))
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.tobytes()),
        b"IEND",
    )
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return _PNG_START + b"".join(framed)
