"""The rules of HM3D-M3, by which both the simulator's referee and `covey score` judge a team."""
