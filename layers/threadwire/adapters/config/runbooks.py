"""Reading each hosted Agent's folder of runbooks into the config, so that the index ships with it."""

from collections.abc import Iterable
from pathlib import Path

from threadwire.core.base import limits
from threadwire.core.config import Config, ConfigError
from threadwire.core.config.faults import Document
lazy from threadwire.core.config.agent import Agent
lazy from threadwire.core.hosted.runbooks import build_index


class _Unusable(Exception):
    pass


def index_runbooks(config: Config, directory: Path, documents: Iterable[Document]) -> None:
    """Raises `ConfigError`. The documents are those that `config` was built from."""
    faults = []
    for document in documents:
        if document.data["kind"] != "Agent":
            continue
        agent = Agent.model_validate(document.data)
        if (knowledge := agent.spec.knowledge) and knowledge.runbooks:
            try:
                config.add_runbooks(agent.id, build_index(_read(directory / knowledge.runbooks)))
            except _Unusable as error:
                faults.append(document.fault("spec.knowledge.runbooks", str(error)))
    if faults:
        raise ConfigError(faults)


def runbook_folders(config: Config, directory: Path) -> list[Path]:
    known = (agent.spec.knowledge for agent in config.resources(Agent))
    return [directory / knowledge.runbooks for knowledge in known if knowledge and knowledge.runbooks]


def _read(folder: Path) -> dict[str, str]:
    texts: dict[str, str] = {}
    room = limits.RUNBOOK_BYTES
    for path in sorted(folder.rglob("*.md")):
        name = path.relative_to(folder).as_posix()
        if "/." in f"/{name}" or path.is_dir():
            continue
        if not path.resolve().is_relative_to(folder.resolve()):
            raise _Unusable(f"{name} is a link to outside the folder. Copy the file in, or remove the link.")
        try:
            with path.open("rb") as file:
                content = file.read(room + 1)
            if (room := room - len(content)) < 0:
                most = limits.RUNBOOK_BYTES // limits.MIB
                raise _Unusable(f"holds more than {most} MiB of Markdown. Keep less, or use a knowledgeBaseId.")
            texts[name] = content.decode("utf-8-sig")
        except OSError as error:
            raise _Unusable(f"{name} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise _Unusable(f"{name} is not UTF-8. Save it as that.") from None
    if not any(text.strip() for text in texts.values()):
        raise _Unusable(f"{folder} holds no *.md file with text. Name a folder that does, from the config's own.")
    return texts
