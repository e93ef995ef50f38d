"""Where a learner acts."""
