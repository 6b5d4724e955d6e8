"""The base of the JSON files that benchmarks and trainings keep."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from covey.core.errors import InputError
from covey.core.files import read_text, write_bytes
from covey.core.validation import refuse_if_newer


class Stored(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64"
    )

    @classmethod
    def read(cls, path: Path, what: str, remedy: str) -> Self:
        try:
            return cls.model_validate_json(read_text(path, what))
        except ValidationError as error:
            refuse_if_newer(path, error)
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise InputError(
                f"The {what} {path} is damaged, or is not one that this covey wrote "
                f"({where}: {first['msg']}). {remedy}"
            ) from None

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, self.model_dump_json().encode() + b"\n")
