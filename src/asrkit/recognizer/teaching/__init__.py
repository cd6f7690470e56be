"""Adapting a finished model to takes whose words are known, and teaching it new words."""
