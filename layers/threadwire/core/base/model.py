"""The base of every value that is stored."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # A function uses few of the models, so each builds its validator on first use and not at a cold start.
    model_config = ConfigDict(defer_build=True)
