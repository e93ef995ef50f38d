"""Importing this registers the platformer with Gymnasium."""

import gymnasium

PLATFORMER_ID = "legup/Platformer-v0"

gymnasium.register(PLATFORMER_ID, "legup.worlds.platformer.env:PlatformerEnv")
