"""The keys and default values that Unity 2020.2 writes. Later Editors accept them."""

# Unity ends a key that has no value with a space.
NEW_IMPORTER = """\
ModelImporter:
  serializedVersion: 20200
  internalIDToNameTable: []
  externalObjects: {}
  materials:
    materialImportMode: 2
    materialName: 0
    materialSearch: 1
    materialLocation: 1
  animations:
    legacyGenerateAnimations: 4
    bakeSimulation: 0
    resampleCurves: 1
    optimizeGameObjects: 0
    motionNodeName:\x20
    rigImportErrors:\x20
    rigImportWarnings:\x20
    animationImportErrors:\x20
    animationImportWarnings:\x20
    animationRetargetingWarnings:\x20
    animationDoRetargetingWarnings: 0
    importAnimatedCustomProperties: 0
    importConstraints: 0
    animationCompression: 1
    animationRotationError: 0.5
    animationPositionError: 0.5
    animationScaleError: 0.5
    animationWrapMode: 0
    extraExposedTransformPaths: []
    extraUserProperties: []
    clipAnimations: []
    isReadable: 0
  meshes:
    lODScreenPercentages: []
    globalScale: 1
    meshCompression: 0
    addColliders: 0
    useSRGBMaterialColor: 1
    sortHierarchyByName: 1
    importVisibility: 1
    importBlendShapes: 1
    importCameras: 1
    importLights: 1
    fileIdsGeneration: 2
    swapUVChannels: 0
    generateSecondaryUV: 0
    useFileUnits: 1
    keepQuads: 0
    weldVertices: 1
    bakeAxisConversion: 0
    preserveHierarchy: 0
    skinWeightsMode: 0
    maxBonesPerVertex: 4
    minBoneWeight: 0.001
    meshOptimizationFlags: -1
    indexFormat: 0
    secondaryUVAngleDistortion: 8
    secondaryUVAreaDistortion: 15.000001
    secondaryUVHardAngle: 88
    secondaryUVMarginMethod: 1
    secondaryUVMinLightmapResolution: 40
    secondaryUVMinObjectScale: 1
    secondaryUVPackMargin: 4
    useFileScale: 1
  tangentSpace:
    normalSmoothAngle: 60
    normalImportMode: 0
    tangentImportMode: 3
    normalCalculationMode: 4
    legacyComputeAllNormalsFromSmoothingGroupsWhenMeshHasBlendShapes: 0
    blendShapeNormalImportMode: 1
    normalSmoothingSource: 0
  referencedClips: []
  importAnimation: 1
  humanDescription:
    serializedVersion: 3
    human: []
    skeleton: []
    armTwist: 0.5
    foreArmTwist: 0.5
    upperLegTwist: 0.5
    legTwist: 0.5
    armStretch: 0.05
    legStretch: 0.05
    feetSpacing: 0
    globalScale: 1
    rootMotionBoneName:\x20
    hasTranslationDoF: 0
    hasExtraRoot: 0
    skeletonHasParents: 1
  lastHumanDescriptionAvatarSource: {instanceID: 0}
  autoGenerateAvatarMappingIfUnspecified: 1
  animationType: 2
  humanoidOversampling: 1
  avatarSetup: 0
  addHumanoidExtraRootOnlyWhenUsingAvatar: 1
  additionalBone: 0
  userData:\x20
  assetBundleName:\x20
  assetBundleVariant:\x20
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
