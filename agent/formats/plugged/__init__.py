"""Users' formats, brought to the contract that the built-in ones keep."""
