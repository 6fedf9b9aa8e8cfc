from tests.connectors.followed import follow

__all__ = ["follow"]
