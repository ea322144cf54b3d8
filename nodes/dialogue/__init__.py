"""How a conversation moves: what is under way, what a message does to it, and what is still missing."""
