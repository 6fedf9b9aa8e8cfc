"""What a file may come in: a compression, an archive or a folder."""
