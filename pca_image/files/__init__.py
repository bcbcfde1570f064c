"""Files in and out: image formats, metadata, safe writing and batches."""
