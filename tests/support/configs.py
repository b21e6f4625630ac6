"""Loading a config from resources or text, for what it is or for its faults."""

from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from tests.support.sandbox import config_for, write_config
from threadwire.adapters.config.files import load_config
from threadwire.core.config import ConfigError

AGENT = SimpleNamespace(backend={"url": "https://agents.example.com/sre"})


def loaded(config=None, *, in_vpc=False, **parts):
    """`parts` are those of `config_for`."""
    with TemporaryDirectory() as folder:
        return load_config(write_config(Path(folder), config or config_for(AGENT, **parts)), in_vpc=in_vpc)


def faults(config=None, **parts):
    try:
        loaded(config, **parts)
    except ConfigError as error:
        return error.faults
    return []
