"""The keys and default values that each Unity Editor writes for a model that it sees for the first time.

Unity reads a key that is missing as an old file would have meant it, so a new `.meta` needs all keys of its Editor.
"""

import re

from ..project import EditorVersion

# The first Editor for each `serializedVersion`. An Editor between two of them accepts the older form.
_VERSION_OF_EDITOR: dict[EditorVersion, int] = {
    (0, 0, 0): 19,
    (2018, 3, 0): 23,
    (2019, 1, 0): 25,
    (2019, 2, 0): 26,
    (2019, 3, 0): 19300,
    (2019, 4, 10): 19301,
    (2020, 2, 0): 20200,
    (2021, 1, 0): 21100,
    (2021, 2, 0): 21202,
    (2022, 2, 0): 22200,
    (6000, 3, 0): 24200,
}
_ASSUMED_EDITOR = (2022, 3, 0)
# Unity 6 dropped the two `rigImport` keys without raising `serializedVersion`.
_UNITY_6 = (6000, 0, 0)
_LINE = re.compile(r"(?P<text>.*?)(?:  #(?: from (?P<first>\d+))?(?: before (?P<end>\d+))?)?")


def new_importer(editor: EditorVersion | None) -> str:
    """The `ModelImporter` section as that Editor writes it for a model with no skin and no clips."""
    editor = editor or _ASSUMED_EDITOR
    version = max(number for first, number in _VERSION_OF_EDITOR.items() if first <= editor)
    lines = []
    for line in map(_LINE.fullmatch, _IMPORTER.replace("VERSION", str(version)).splitlines()):
        if line and int(line["first"] or 0) <= version < int(line["end"] or version + 1):
            lines.append(line["text"])
    if editor >= _UNITY_6:
        lines = [line for line in lines if "rigImport" not in line]
    # Unity ends a key that has no value with a space, unless it opens a section.
    return re.sub(r"(?m)^( +)(\w+):$(?!\n\1 )", r"\1\2: ", "\n".join(lines))


# The comment on a line says in which values of `serializedVersion` it is present.
_IMPORTER = """\
ModelImporter:
  serializedVersion: VERSION
  fileIDToRecycleName: {}  # before 25
  internalIDToNameTable: []  # from 25
  externalObjects: {}  # from 23
  materials:
    importMaterials: 1  # before 19300
    materialImportMode: 1  # from 19300 before 20200
    materialImportMode: 2  # from 20200
    materialName: 0
    materialSearch: 1
    materialLocation: 1  # from 23
  animations:
    legacyGenerateAnimations: 4
    bakeSimulation: 0
    resampleCurves: 1
    optimizeGameObjects: 0
    removeConstantScaleCurves: 1  # from 21202 before 22200
    removeConstantScaleCurves: 0  # from 22200
    motionNodeName:
    rigImportErrors:  # from 23
    rigImportWarnings:  # from 23
    animationImportErrors:
    animationImportWarnings:
    animationRetargetingWarnings:
    animationDoRetargetingWarnings: 0
    importAnimatedCustomProperties: 0  # from 23
    importConstraints: 0  # from 23
    animationCompression: 1
    animationRotationError: 0.5
    animationPositionError: 0.5
    animationScaleError: 0.5
    animationWrapMode: 0
    extraExposedTransformPaths: []
    extraUserProperties: []  # from 23
    clipAnimations: []
    isReadable: 1  # before 25
    isReadable: 0  # from 25
  meshes:
    lODScreenPercentages: []
    globalScale: 1
    meshCompression: 0
    addColliders: 0
    useSRGBMaterialColor: 1  # from 23
    sortHierarchyByName: 1  # from 26
    importPhysicalCameras: 1  # from 22200
    importVisibility: 1  # from 23
    importBlendShapes: 1
    importCameras: 1  # from 23
    importLights: 1  # from 23
    nodeNameCollisionStrategy: 1  # from 21202
    fileIdsGeneration: 2  # from 19301
    swapUVChannels: 0
    generateSecondaryUV: 0
    useFileUnits: 1
    optimizeMeshForGPU: 1  # before 25
    keepQuads: 0
    weldVertices: 1
    bakeAxisConversion: 0  # from 20200
    preserveHierarchy: 0  # from 23
    skinWeightsMode: 0  # from 25
    maxBonesPerVertex: 4  # from 25
    minBoneWeight: 0.001  # from 25
    optimizeBones: 1  # from 21202
    generateMeshLods: 0  # from 24200
    meshLodGenerationFlags: 0  # from 24200
    maximumMeshLod: -1  # from 24200
    meshOptimizationFlags: -1  # from 25
    indexFormat: 0  # from 23
    secondaryUVAngleDistortion: 8
    secondaryUVAreaDistortion: 15.000001
    secondaryUVHardAngle: 88
    secondaryUVMarginMethod: 1  # from 20200
    secondaryUVMinLightmapResolution: 40  # from 20200
    secondaryUVMinObjectScale: 1  # from 20200
    secondaryUVPackMargin: 4
    useFileScale: 1
    strictVertexDataChecks: 0  # from 22200
    previousCalculatedGlobalScale: 1  # from 23 before 25
    hasPreviousCalculatedGlobalScale: 0  # from 23 before 25
  tangentSpace:
    normalSmoothAngle: 60
    normalImportMode: 0
    tangentImportMode: 3
    normalCalculationMode: 4  # from 23
    legacyComputeAllNormalsFromSmoothingGroupsWhenMeshHasBlendShapes: 0  # from 23
    blendShapeNormalImportMode: 1  # from 23
    normalSmoothingSource: 0  # from 23
  referencedClips: []  # from 25
  importAnimation: 1
  copyAvatar: 0  # before 19300
  humanDescription:
    serializedVersion: 2  # from 23 before 25
    serializedVersion: 3  # from 25
    human: []
    skeleton: []
    armTwist: 0.5
    foreArmTwist: 0.5
    upperLegTwist: 0.5
    legTwist: 0.5
    armStretch: 0.05
    legStretch: 0.05
    feetSpacing: 0
    globalScale: 1  # from 25
    rootMotionBoneName:
    hasTranslationDoF: 0
    hasExtraRoot: 0  # from 23
    skeletonHasParents: 1  # from 23
  lastHumanDescriptionAvatarSource: {instanceID: 0}
  autoGenerateAvatarMappingIfUnspecified: 1  # from 19300
  animationType: 0  # before 19300
  animationType: 2  # from 19300
  humanoidOversampling: 1
  avatarSetup: 0  # from 19300
  addHumanoidExtraRootOnlyWhenUsingAvatar: 1  # from 20200
  importBlendShapeDeformPercent: 1  # from 22200
  remapMaterialsIfMaterialImportModeIsNone: 0  # from 22200
  additionalBone: 0
  userData:
  assetBundleName:
  assetBundleVariant:
"""

NEW_CLIP = f"""\
- serializedVersion: 16
  name:
  takeName:
  internalID: 0
  firstFrame: 0
  lastFrame: 0
  wrapMode: 0
  orientationOffsetY: 0
  level: 0
  cycleOffset: 0
  loop: 0
  hasAdditiveReferencePose: 0
  loopTime: 0
  loopBlend: 0
  loopBlendOrientation: 0
  loopBlendPositionY: 0
  loopBlendPositionXZ: 0
  keepOriginalOrientation: 0
  keepOriginalPositionY: 1
  keepOriginalPositionXZ: 0
  heightFromFeet: 0
  mirror: 0
  bodyMask: {"01000000" * 13}
  curves: []
  events: []
  transformMask: []
  maskType: 3
  maskSource: {{instanceID: 0}}
  additiveReferencePoseFrame: 0
"""
