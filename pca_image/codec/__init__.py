"""Arrays to bytes and back. Nothing here touches a path or prints."""
