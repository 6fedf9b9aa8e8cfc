"""Steps that follow each key, such as a sensor, from one event to the next."""
