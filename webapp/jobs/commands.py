from webapp.commands import SiteCommand

__all__ = ["SiteCommand"]
