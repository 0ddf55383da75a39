"""An artist's BVH, glTF and UsdSkel files, turned into a character and clips that loop in place."""
