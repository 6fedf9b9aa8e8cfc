"""Numbers, times and other values: the one parser that both recognises and converts each."""
