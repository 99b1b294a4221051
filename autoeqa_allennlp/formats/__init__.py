"""Input and output file formats, and the records that they hold."""
