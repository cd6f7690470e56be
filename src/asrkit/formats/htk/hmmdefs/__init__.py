"""HTK's model definition files, in text and binary."""
