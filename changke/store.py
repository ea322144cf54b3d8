"""Opening the shop's database: the embedded one, the demo's, or any Postgres with pgvector."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from changke.demo import stock_demo_shop
from changke.postgres.embedded import EmbeddedPostgres, Urls
from changke.settings import Settings
from memory.clock import Clock
from memory.db.database import Database
from memory.db.migrate import migrate

SHOP_DATABASE = "changke"
DEMO_DATABASE = "changke_demo"


@dataclass(frozen=True)
class Store:
    settings: Settings
    database: Database
    clock: Clock

    def close(self) -> None:
        self.database.close()


def is_embedded(settings: Settings) -> bool:
    """The demo always is, so that it can never mix with a real shop's data."""
    return settings.demo or settings.database_url is None


def database_urls(settings: Settings) -> Urls:
    if settings.demo or settings.database_url is None:
        return EmbeddedPostgres(settings.home).ensure(DEMO_DATABASE if settings.demo else SHOP_DATABASE)
    admin = settings.admin_database_url or settings.database_url
    return Urls(service=settings.database_url.get_secret_value(), admin=admin.get_secret_value())


def open_store(settings: Settings, now: Callable[[], datetime] | None = None) -> Store:
    urls = database_urls(settings)
    migrate(urls.admin, service_url=urls.service)
    clock = Clock(settings.timezone, now) if now else Clock(settings.timezone)
    store = Store(settings, Database(urls.service, max_connections=settings.database_connections), clock)
    if settings.demo:
        stock_demo_shop(store.database, clock)
    return store
