"""Icons, translations and demo agents."""
