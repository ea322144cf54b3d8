"""The shop's own systems, reached over HTTP."""
