"""Finding transcripts that do not match their audio."""
