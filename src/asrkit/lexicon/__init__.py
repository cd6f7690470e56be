"""Pronunciations: reading them, looking them up, and editing them by scripts."""
