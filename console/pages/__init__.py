"""One module per screen, with its forms."""
