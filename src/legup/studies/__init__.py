"""Many runs on many workers: conditions, by worlds or games, by seeds."""
