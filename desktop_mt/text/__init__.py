"""Plain text: sentences, tokens and the spans that must not change."""
