"""Grapheme-to-phoneme conversion: pronunciations for the words that a lexicon lacks."""
