"""What every method shares: when to ask, who answers, and the record of it."""
