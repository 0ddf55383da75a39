"""The names of the built-in people's actions. A cast can add others."""

ACTIONS = (
    *("attack", "flinch", "stumble", "fall", "dead", "talk", "wave", "sit"),
    *("cheer", "clap", "point", "phone"),
    *("listen", "reach", "tap", "shift", "glance", "fold"),
    *("ready", "guard", "strike", "block", "reel", "get_up"),
)
