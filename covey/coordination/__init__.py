"""The goal board, claims, intents, allocation and search strategies."""
