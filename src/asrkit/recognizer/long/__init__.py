"""Long recordings, whose transcripts may lack some speech or hold text that was never spoken."""
