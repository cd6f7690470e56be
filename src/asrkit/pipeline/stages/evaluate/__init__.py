"""The stages that tune, choose, finish and score models."""
