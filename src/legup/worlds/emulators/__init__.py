"""Console games as worlds, through stable-retro, nes-py or ale-py."""
