"""The stages that make one acoustic model from another."""
