from tests.connectors.followed import follow
from tests.connectors.tables import emptied_database, reused_database, sqlite, table

__all__ = ["emptied_database", "follow", "reused_database", "sqlite", "table"]
