"""The settings of a run: their definition, their reading and their schema."""
