"""`covey sim --arena`: one world of the arena, with an agent process for each robot."""
