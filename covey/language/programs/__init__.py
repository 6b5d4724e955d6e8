"""An LLM writes a short program for a sentence, and a sandbox runs it."""
