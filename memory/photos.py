"""Turning an uploaded file into a photo that is fit to keep: small, upright, and nothing but pixels."""

import io
import threading
from contextlib import suppress
from typing import IO

from PIL import Image, ImageCms, ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from memory.errors import Busy, InvalidInput, TooLarge
from memory.text.limits import LARGEST_PHOTO_MEGABYTES

# A camera's JPEG is scaled down as it is decoded. Any other picture is held whole first, so it has a lower limit.
MOST_JPEG_MEGAPIXELS = 250
MOST_MEGAPIXELS = 65
LONGEST_SIDE = 1600

# One photo is decoded at a time, which bounds the process's memory however many arrive.
_decoder = threading.Lock()
_WAIT_SECONDS = 20
_UNREADABLE = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)


def cleaned_photo(file: IO[bytes]) -> bytes:
    """Returns the photo as a JPEG. Its size in bytes and in pixels is checked before any of it is decoded."""
    if file.seek(0, io.SEEK_END) > LARGEST_PHOTO_MEGABYTES * 2**20:
        raise TooLarge(f"the photo is larger than {LARGEST_PHOTO_MEGABYTES} MB")
    if not _decoder.acquire(timeout=_WAIT_SECONDS):
        raise Busy("too many photos are arriving at once; try again shortly")
    try:
        with _opened(file) as image:
            _check_pixels(image)
            try:
                return _as_jpeg(_scaled_down(image))
            except _UNREADABLE:
                raise InvalidInput("the photo is damaged or cut short") from None
    finally:
        _decoder.release()


def _opened(file: IO[bytes]) -> Image.Image:
    """`Image.open` would refuse a 200-megapixel photo, by a limit that belongs to the whole process."""
    for reader in (JpegImageFile, PngImageFile, HeifImageFile, WebPImageFile):
        file.seek(0)
        with suppress(*_UNREADABLE):
            return reader(file)
    raise InvalidInput("this is not a JPEG, PNG, WebP or HEIC photo")


def _check_pixels(image: Image.Image) -> None:
    is_plain_jpeg = image.format == "JPEG" and not image.info.get("progressive")
    most = MOST_JPEG_MEGAPIXELS if is_plain_jpeg else MOST_MEGAPIXELS
    if image.width * image.height > most * 10**6:
        raise TooLarge(f"the photo has more than {most} megapixels")


def _scaled_down(image: Image.Image) -> Image.Image:
    image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
    if image.mode == "I;16":
        image = image.point(lambda value: value / 256).convert("L")
    elif image.mode in ("1", "P"):
        # These would be scaled by dropping pixels, which breaks up the text of a screenshot.
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return ImageOps.exif_transpose(image)


def _as_jpeg(image: Image.Image) -> bytes:
    """The pixels are copied to a new picture, so no metadata can come along."""
    pixels = image.convert("RGBA")
    # Phones record a wider range of colours than a picture with no profile is shown in.
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):
            ImageCms.profileToProfile(pixels, io.BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True)
    page = Image.new("RGB", pixels.size, "white")
    page.paste(pixels, mask=pixels)
    jpeg = io.BytesIO()
    page.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
