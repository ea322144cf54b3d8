"""Commands, the scene and the policy: what a message does to a conversation, with no words and no I/O."""
