"""What the page shows of a pipeline on some files. Values go as text, which a browser cannot round or reorder."""
