from tests.connectors.followed import follow
from tests.connectors.listener import listener
from tests.connectors.tables import sqlite, table

__all__ = ["follow", "listener", "sqlite", "table"]
