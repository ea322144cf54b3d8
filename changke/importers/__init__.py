"""A shop's own files and pushed records, read into the tables."""

from changke.importers.knowledge import import_knowledge
from changke.importers.records import import_customers, import_orders, import_products, push_records
from changke.importers.report import BadRecords, ImportOptions, ImportReport, Kind

__all__ = [
    "BadRecords",
    "ImportOptions",
    "ImportReport",
    "Kind",
    "import_customers",
    "import_knowledge",
    "import_orders",
    "import_products",
    "push_records",
]
