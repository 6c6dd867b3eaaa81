"""The viewer node's parameters."""

import ipaddress
import os
from typing import Self

from pydantic import field_validator, model_validator

from wisecam_core.settings import Settings, setting

TOKEN_VARIABLE = "WISECAM_TOKEN"
_SHORTEST_TOKEN = 12


class ViewerSettings(Settings):
    page: bool = setting(False, "Serve the live page")
    address: str = setting("127.0.0.1", f"The page's address; any but loopback needs a token in {TOKEN_VARIABLE}")
    port: int = setting(8642, "The page's port; 0 takes any that is free", 0, 65535)
    clips: str = setting("", "The folder of clips to list; by default the recorder's")

    @field_validator("address")
    @classmethod
    def _an_address(cls, address: str) -> str:
        return str(ipaddress.ip_address("127.0.0.1" if address.lower() == "localhost" else address))

    @model_validator(mode="after")
    def _guarded_beyond_loopback(self) -> Self:
        if self.page and not ipaddress.ip_address(self.address).is_loopback and len(self.token) < _SHORTEST_TOKEN:
            raise ValueError(
                f"a page on {self.address} needs a token of {_SHORTEST_TOKEN} characters or more: "
                f"export {TOKEN_VARIABLE}=$(openssl rand -hex 16)"
            )
        return self

    @property
    def token(self) -> str:
        return os.environ.get(TOKEN_VARIABLE, "")
