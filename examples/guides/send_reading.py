"""A stand-in for a sensor. It takes the broker's port, the sensor's number, a time of day and a temperature."""

import json
import sys

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

port, sensor, time, temperature = sys.argv[1:]
reading = {"ts": f"2026-03-01T{time}Z", "temp": float(temperature)}

client = Client(CallbackAPIVersion.VERSION2)
client.connect("127.0.0.1", int(port))
client.loop_start()
client.publish(f"plant/{sensor}/heat", json.dumps(reading), qos=1, retain=True).wait_for_publish()
client.disconnect()
client.loop_stop()
