from tests.connectors.followed import follow
from tests.connectors.kafka_mock import kafka
from tests.connectors.tables import emptied_database, reused_database, sqlite, table

__all__ = ["emptied_database", "follow", "kafka", "reused_database", "sqlite", "table"]
