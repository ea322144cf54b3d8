"""Reading what a message asks for, with no chat model."""
