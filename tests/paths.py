from support.paths import DATA, ROOT, SHARED, TINY_MODEL

__all__ = ["DATA", "ROOT", "SHARED", "TINY_MODEL"]
