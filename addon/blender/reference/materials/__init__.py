"""What Cycles computes for each input of a material, at points on the surface.

Nothing here interprets a node that feeds a shader, so no mistake of the export's own reduction can be repeated.
"""
