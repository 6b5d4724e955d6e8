"""HiGA: an assigner gives each robot a goal, and a fixed policy goes after it. See docs/higa.md."""
