"""Commands that build the bundled model and measure the product."""
