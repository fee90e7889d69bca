"""The base of every group of settings in `face3d.config`."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Immutable, and strict about misspelt keys. Each field carries its description and range."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
