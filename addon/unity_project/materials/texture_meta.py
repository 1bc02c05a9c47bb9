"""Writes the `.meta` of an image, and tells whether one that is there suits a material."""

from ...asset.materials import ImageUse
from ..project import EditorVersion
from .asset_meta import AssetMeta

_TYPE, _SRGB, _FILTER = "textureType", "mipmaps/sRGBTexture", "textureSettings/filterMode"
_WRAPS = ("textureSettings/wrapU", "textureSettings/wrapV")
_COMPRESSION, _TRANSPARENCY = "platformSettings/-/textureCompression", "alphaIsTransparency"
_WRAP_MODES = {"repeat": "0", "clamp": "1", "mirror": "2"}
_NORMAL_MAP, _SPRITE, _POINT = "1", "8", "0"
_CHANGE_A_NORMAL_MAP = ("bumpmap/convertToNormalMap", "bumpmap/flipGreenChannel")
_FIRST_WITH_VERSION_11 = (2019, 3, 0)

# All keys of version 11, which later Editors accept. Unity makes a cube map of an image whose `.meta` lacks them.
# The size limit is high so that Unity does not shrink the image. It never enlarges one.
_IMPORTER = """\
TextureImporter:
  internalIDToNameTable: []
  externalObjects: {}
  serializedVersion: 11
  mipmaps:
    mipMapMode: 0
    enableMipMap: 1
    sRGBTexture: 1
    linearTexture: 0
    fadeOut: 0
    borderMipMap: 0
    mipMapsPreserveCoverage: 0
    alphaTestReferenceValue: 0.5
    mipMapFadeDistanceStart: 1
    mipMapFadeDistanceEnd: 3
  bumpmap:
    convertToNormalMap: 0
    externalNormalMap: 0
    heightScale: 0.25
    normalMapFilter: 0
  isReadable: 0
  streamingMipmaps: 0
  streamingMipmapsPriority: 0
  grayScaleToAlpha: 0
  generateCubemap: 6
  cubemapConvolution: 0
  seamlessCubemap: 0
  textureFormat: 1
  maxTextureSize: 8192
  textureSettings:
    serializedVersion: 2
    filterMode: 1
    aniso: 1
    mipBias: 0
    wrapU: 0
    wrapV: 0
    wrapW: 0
  nPOTScale: 1
  lightmap: 0
  compressionQuality: 50
  spriteMode: 0
  spriteExtrude: 1
  spriteMeshType: 1
  alignment: 0
  spritePivot: {x: 0.5, y: 0.5}
  spritePixelsToUnits: 100
  spriteBorder: {x: 0, y: 0, z: 0, w: 0}
  spriteGenerateFallbackPhysicsShape: 1
  alphaUsage: 1
  alphaIsTransparency: 0
  spriteTessellationDetail: -1
  textureType: 0
  textureShape: 1
  singleChannelComponent: 0
  maxTextureSizeSet: 0
  compressionQualitySet: 0
  textureFormatSet: 0
  applyGammaDecoding: 0
  platformSettings:
  - serializedVersion: 3
    buildTarget: DefaultTexturePlatform
    maxTextureSize: 8192
    resizeAlgorithm: 0
    textureFormat: -1
    textureCompression: 1
    compressionQuality: 50
    crunchedCompression: 0
    allowsAlphaSplitting: 0
    overridden: 0
    androidETC2FallbackOverride: 0
    forceMaximumCompressionQuality_BC6H_BC7: 0
  spriteSheet:
    serializedVersion: 2
    sprites: []
    outline: []
    physicsShape: []
    bones: []
    spriteID:\x20
    internalID: 0
    vertices: []
    indices:\x20
    edges: []
    weights: []
    secondaryTextures: []
  spritePackingTag:\x20
  pSDRemoveMatte: 0
  pSDShowRemoveMatteOption: 0
"""
# What version 9, of Unity 2018.3, has in place of these lines.
_IN_VERSION_9 = {
    "  internalIDToNameTable: []\n": "  fileIDToRecycleName: {}\n",
    "  serializedVersion: 11\n": "  serializedVersion: 9\n",
    "  - serializedVersion: 3\n": "  - serializedVersion: 2\n",
    "  applyGammaDecoding: 0\n": "",
    "    forceMaximumCompressionQuality_BC6H_BC7: 0\n": "",
    "    internalID: 0\n": "",
    "    secondaryTextures: []\n": "",
}


def new_texture_meta(guid: str, use: ImageUse, editor: EditorVersion | None) -> AssetMeta:
    importer = _IMPORTER
    if editor is not None and editor < _FIRST_WITH_VERSION_11:
        importer = "".join(_IN_VERSION_9.get(line, line) for line in importer.splitlines(keepends=True))
    meta = AssetMeta.new(guid, importer)
    _write(meta, _settings(use), {key: meta.importer.text(key) for key in _settings(use)})
    return meta


def update_texture_meta(meta: AssetMeta, use: ImageUse) -> None:
    """In a `.meta` that True Up wrote, change the settings that nobody has changed in Unity."""
    before, wanted = _exported_before(meta), _settings(use)
    if before.get(_TRANSPARENCY) == "1" and use.kind == "color":
        # Another material may show the image's alpha, and it does an opaque one no harm.
        wanted[_TRANSPARENCY] = "1"
    _write(meta, wanted, before)


def was_written_for(meta: AssetMeta, use: ImageUse) -> bool:
    """Whether True Up wrote the `.meta` for such a use, whatever has been changed in Unity since."""
    before = _exported_before(meta)
    return all(before.get(key) == value for key, value in _settings(use).items() if key != _TRANSPARENCY)


def suits(meta: AssetMeta, use: ImageUse) -> bool:
    """Whether Unity gives a material the image's values as Blender reads them, with these settings."""
    setting, wanted = meta.importer.text, _settings(use)
    if not meta.guid or meta.importer.key != "TextureImporter" or setting("textureShape") not in ("", "1"):
        return False
    # Unity writes -1 for a setting that is at its default, and old files have one wrap mode for both axes.
    wraps = {(setting(key) or setting("textureSettings/wrapMode")).replace("-1", "0") or "0" for key in _WRAPS}
    if wraps != {_WRAP_MODES[use.wrap]} or (use.is_pixelated and setting(_FILTER) != _POINT):
        return False
    if use.kind == "normal":
        return setting(_TYPE) == _NORMAL_MAP and "1" not in map(setting, _CHANGE_A_NORMAL_MAP)
    keeps_alpha = use.alpha == "unused" or setting("alphaUsage") in ("", "1")
    # Where alpha is transparency, Unity paints over the colour of the pixels that have none.
    keeps_color = use.alpha != "data" or setting(_TRANSPARENCY) != "1"
    is_plain = setting(_TYPE) in ("", "-1", "0", _SPRITE)
    return is_plain and keeps_alpha and keeps_color and (setting(_SRGB) or "1") == wanted[_SRGB]


def _settings(use: ImageUse) -> dict[str, str]:
    """Compressing or resizing would smear the hard edges that a pixelated image is meant to have."""
    is_smooth = str(int(not use.is_pixelated))
    return {
        _TYPE: _NORMAL_MAP if use.kind == "normal" else "0",
        _SRGB: str(int(use.kind == "color")),
        _TRANSPARENCY: str(int(use.alpha == "transparency")),
        **dict.fromkeys(_WRAPS, _WRAP_MODES[use.wrap]),
        **dict.fromkeys((_FILTER, _COMPRESSION, "nPOTScale"), is_smooth),
    }


def _exported_before(meta: AssetMeta) -> dict[str, str]:
    settings = (meta.note or {}).get("settings")
    return settings if isinstance(settings, dict) else {}


def _write(meta: AssetMeta, wanted: dict[str, str], before: dict[str, str]) -> None:
    for key, value in wanted.items():
        if meta.importer.text(key) == before.get(key):
            meta.document.set(meta.importer, key, value)
    meta.set_note({"settings": wanted})
