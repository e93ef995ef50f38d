"""The studio: watching runs and teaching them in a browser."""
