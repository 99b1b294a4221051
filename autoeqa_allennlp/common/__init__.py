"""Infrastructure that every other package may import."""
