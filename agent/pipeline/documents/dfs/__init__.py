"""DFS, FAXE's script language, as far as one chain of steps goes."""

from agent.pipeline.documents.dfs.reading import read_dfs
from agent.pipeline.documents.dfs.tokens import comments_in, is_dfs

__all__ = ["comments_in", "is_dfs", "read_dfs"]
