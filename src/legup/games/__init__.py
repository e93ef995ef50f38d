"""Matrix games, their solutions, and the players of repeated ones."""
