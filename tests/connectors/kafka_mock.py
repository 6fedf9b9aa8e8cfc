"""librdkafka's mock cluster, without the three seconds for which it holds up the first member of a group."""

import ctypes
from ctypes import c_char_p, c_void_p

import pytest
from confluent_kafka import Producer, cimpl

from tests import services

QUICK = "session.timeout.ms=2000&heartbeat.interval.ms=200"
"""The mock holds up any later member for a second less than this timeout."""

# The Python client does not wrap the mock's own functions.
_library = ctypes.CDLL(cimpl.__file__)
_library.rd_kafka_new.restype = _library.rd_kafka_mock_cluster_new.restype = c_void_p
_library.rd_kafka_mock_cluster_bootstraps.restype = c_char_p


class PromptKafka(services.Kafka):
    def __init__(self):
        error = ctypes.create_string_buffer(512)
        self._owner = c_void_p(_library.rd_kafka_new(0, None, error, ctypes.c_size_t(len(error))))
        self._cluster = c_void_p(_library.rd_kafka_mock_cluster_new(self._owner, 1))
        _library.rd_kafka_mock_group_initial_rebalance_delay_ms(self._cluster, 0)
        broker = _library.rd_kafka_mock_cluster_bootstraps(self._cluster).decode()
        self.port, self.url = int(broker.rpartition(":")[2]), f"kafka://{broker}"
        self._producer = Producer({"bootstrap.servers": broker, "enable.idempotence": True})

    def __exit__(self, *_):
        del self._producer
        _library.rd_kafka_mock_cluster_destroy(self._cluster)
        _library.rd_kafka_destroy(self._owner)


@pytest.fixture
def kafka():
    with PromptKafka() as cluster:
        yield cluster
