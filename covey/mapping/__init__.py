"""The voxel map, and the floor grid, frontiers and value map that are read from it."""
