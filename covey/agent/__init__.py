"""One robot: its I/O-free mind, and the asyncio shell that runs it."""
