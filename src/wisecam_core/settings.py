"""The base of every node's settings. They are checked here, without ROS, and declared as parameters from this."""

import difflib
import re
from collections.abc import Mapping
from typing import Any, Literal, Self, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from wisecam_core.errors import WiseCamError
from wisecam_core.secrets import ADDRESSES, MQTT_PASSWORD_VARIABLE, PASSWORD_VARIABLE, redact, split_address

_FAULTS_SHOWN, _CHARACTERS_SHOWN = 5, 100


def setting(
    default: Any, description: str, low: float | None = None, high: float | None = None, live: bool = False
) -> Any:
    """A field. Its description names the unit; a `live` one may be changed while the node runs."""
    return Field(default, description=description, ge=low, le=high, json_schema_extra={"live": live})


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_type_it(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and kind is not bool:
            raise ValueError("should not be true or false")
        if isinstance(value, str) and kind is int and value.lower().startswith("0x"):
            return int(value, 16)
        return value.lower() if isinstance(value, str) and get_origin(kind) is Literal else value

    @classmethod
    def checked(cls, node: str, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = error.errors()[:_FAULTS_SHOWN]
            raise WiseCamError("\n".join(dict.fromkeys(cls._explain(node, fault) for fault in faults))) from None

    @classmethod
    def _explain(cls, node: str, fault: Mapping[str, Any]) -> str:
        reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if not fault["loc"]:
            return f"{node}: {reason}"
        name = str(fault["loc"][0])
        if "passw" in name and name not in cls.model_fields:
            variable = MQTT_PASSWORD_VARIABLE if node == "mqtt" else PASSWORD_VARIABLE
            return f"{node}.{name}: every node could read a password here. Use password_file or {variable}."
        if name not in cls.model_fields:
            return f"{node}.{name} is not a parameter{suggestion(name, list(cls.model_fields))}"
        given = redact(repr(split_address(str(fault["input"]))[0] if name in ADDRESSES else fault["input"]))
        given = given if len(given) <= _CHARACTERS_SHOWN else f"{given[:_CHARACTERS_SHOWN]}…"
        return f"{node}.{name} {reason}, not {given} ({cls.model_fields[name].description})"


def topic_name(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ValueError(f"{name!r} is not a topic's name")
    return name


def suggestion(wrong: str, known: list[str]) -> str:
    close = difflib.get_close_matches(wrong.lower(), known, n=1)
    return f"; did you mean {close[0]}?" if close else f"; there are: {', '.join(known)}"
