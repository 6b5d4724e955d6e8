"""The fault simulator: production replication, board and allocation under a fake clock and network.

Start reading at `Simulation.run` in simulation.py.
"""
