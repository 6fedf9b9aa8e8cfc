from tests.connectors.listener import listener

__all__ = ["listener"]
