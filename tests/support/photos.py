"""Picture files to upload."""

import io
import struct
import zlib

import pillow_heif
from PIL import Image

pillow_heif.register_heif_opener()


def photo(kind="JPEG", size=(64, 48), **options):
    """A file whose left half is red, and whose right half is blue."""
    image = Image.new("RGB", size, "blue")
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def claiming_to_be(kind, width, height, **options):
    """A small JPEG or PNG whose header gives this size."""
    small = photo(kind, (64, 48), **options)
    if kind == "JPEG":
        return small.replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, height, width), 1)
    header = b"IHDR" + struct.pack(">II", width, height) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
