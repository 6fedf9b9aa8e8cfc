"""Users' inputs and outputs, brought to the contracts that the built-in ones keep."""
