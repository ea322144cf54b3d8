"""`changke token`: tokens and sign-in links, for a shop with no back end to mint them."""

from datetime import timedelta
from typing import Annotated, Literal

import typer

from changke.cli.common import settings_for
from memory.errors import BadSetting, InvalidInput

app = typer.Typer(help="Mint a token, or a link that signs somebody in.", no_args_is_help=True)

LONGEST_HOURS = 24 * 366

Hours = Annotated[float, typer.Option(help="How long it lasts.")]
Link = Annotated[str | None, typer.Option(metavar="BASE_URL", help="Print a sign-in link to the service at this URL.")]


@app.command()
def customer(user_id: Annotated[str, typer.Argument(metavar="ID")], hours: Hours = 24, link: Link = None) -> None:
    """For the chat page, and that customer's own data."""
    _print("customer", user_id, hours, link, "")


@app.command()
def staff(name: str, hours: Hours = 12, link: Link = None) -> None:
    """For the staff console."""
    _print("staff", name, hours, link, "staff")


def _print(role: Literal["customer", "staff"], subject: str, hours: float, base_url: str | None, page: str) -> None:
    from changke.tokens import mint

    if not 0 < hours <= LONGEST_HOURS:
        raise InvalidInput(f"--hours must be above 0, and at most {LONGEST_HOURS}")
    if base_url is not None and not base_url.startswith(("http://", "https://")):
        raise InvalidInput("--link must start with http:// or https://")
    if (secret := settings_for(False).secret) is None:
        raise BadSetting("tokens are signed with CHANGKE_SECRET, which is not set")
    token = mint(secret.get_secret_value(), role, subject, timedelta(hours=hours))
    # Browsers never send the fragment, so the token stays out of every log on the way.
    typer.echo(f"{base_url.rstrip('/')}/{page}#token={token}" if base_url else token)
