"""Reading a folder of YAML files into a `Config`."""

from pathlib import Path

from threadwire.adapters.config.documents import read_documents
from threadwire.adapters.config.runbooks import index_runbooks
from threadwire.core.base import limits
from threadwire.core.checks.build import build_config
from threadwire.core.config import Config, ConfigError
from threadwire.core.config.faults import Document, Fault


def config_files(directory: Path) -> list[Path]:
    """The files that make up a config. Hidden ones are editors' locks and the like."""
    paths = (path for path in directory.iterdir() if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(path for path in paths if not path.name.startswith(".") and not path.is_dir())


def load_config(directory: Path, *, in_vpc: bool = False) -> Config:
    """Raises `ConfigError` with every fault. `in_vpc` allows credentials over plain http."""
    try:
        paths = config_files(directory)
    except OSError as error:
        message = f"{error.strerror}. Name the folder that holds your *.yaml files."
        raise ConfigError([Fault(str(directory), 0, "", message)]) from None
    if not paths:
        raise ConfigError([Fault(str(directory), 0, "", "holds no *.yaml or *.yml file. Name the folder that does.")])

    documents: list[Document] = []
    faults: list[Fault] = []
    whole = True
    for path in paths:
        try:
            for document, repeated_keys in read_documents(_content(path), str(path)):
                documents.append(document)
                faults += repeated_keys
        except ConfigError as error:
            faults += error.faults
            whole = False
    try:
        config = build_config(documents, in_vpc=in_vpc, origin=str(directory), whole=whole)
    except ConfigError as error:
        faults += error.faults
    if faults:
        raise ConfigError(faults)
    index_runbooks(config, directory, documents)
    return config


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limits.CONFIG_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError([Fault(str(path), 0, "", f"cannot be read: {error.strerror}.")]) from None
    if len(content) > limits.CONFIG_FILE_BYTES:
        message = f"is larger than {limits.CONFIG_FILE_BYTES // limits.MIB} MiB. Split it into several files."
        raise ConfigError([Fault(str(path), 0, "", message)])
    return content
