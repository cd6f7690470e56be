"""A frozen Whisper encoder, run on integer kernels."""
