from tests.connectors.followed import follow
from tests.connectors.tables import sqlite, table

__all__ = ["follow", "sqlite", "table"]
