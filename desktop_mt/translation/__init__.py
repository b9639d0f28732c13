"""From text to translations, with all that was seen on the way."""
