"""HTK's file formats."""
