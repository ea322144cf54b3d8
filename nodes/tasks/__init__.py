"""Tasks that change something. Each asks for what is missing, refuses with a reason, or makes a proposal."""
