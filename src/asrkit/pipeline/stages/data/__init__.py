"""The stages that prepare features, transcripts, the lexicon and the decoding network."""
