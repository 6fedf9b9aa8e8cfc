"""The built-in recognizers. Each is loaded only because recognizer.properties names it."""
