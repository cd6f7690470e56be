"""From word networks and transcripts, through units in context, to state graphs."""
