"""Episodes of the benchmarks that were made for Habitat: HM3D-M3 and GOAT-Bench."""
