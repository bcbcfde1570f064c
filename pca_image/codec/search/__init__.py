"""The choices that only the encoder makes. The decoder imports nothing from here."""
