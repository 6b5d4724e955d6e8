"""`covey bench mapping`: our integrator beside OctoMap and Open3D, on the same readings."""
