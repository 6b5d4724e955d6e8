"""Replication of single-author records, and the transports that carry them."""
