"""What a job writes: the file of rows, each recording's own files, and the record of which are its own."""
