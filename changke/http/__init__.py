"""The HTTP service."""

from changke.http.app import create_app

__all__ = ["create_app"]
