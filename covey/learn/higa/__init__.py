"""`covey learn higa`: clone an oracle's assignments in a fast 2D simulator, and then run DAgger."""
