"""The third step: the Slack app, made with a configuration token that is never stored."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from threadwire.core.base.ports import Json
from threadwire.core.base.text import one_line, printable
from threadwire.core.chat.errors import Remedy
from threadwire.core.config import Config
from threadwire.core.config.resource import Section
from threadwire.core.slack.errors import TOKEN_REFUSED, SlackError
from threadwire.core.slack.manifest import manifest
from threadwire_cli.base import new_project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.questions import agrees
from threadwire_cli.deployment import secret_values, secrets, slack
from threadwire_cli.deployment.base import Deployment

APPS = "https://api.slack.com/apps"
_RECORD = Path("slack-app.json")
_CREDENTIALS = {"signingSecret": "signing_secret", "clientId": "client_id", "clientSecret": "client_secret"}
_WHERE = f"Generate one under Your App Configuration Tokens at {APPS}, and copy its Access Token."


class _App(Section):
    """What setup keeps of the app that it made. It holds no secret."""

    app_id: str = ""  # empty while Slack's answer is awaited, so that a crash then leads to no second app
    request_url: str


class _BadToken(CommandError):
    pass


class SlackApp:
    def __init__(self, target: Deployment, config: Config, token: str | None) -> None:
        self._target = target
        self._config = config
        self._token = token
        self._app = _recorded()

    @property
    def page(self) -> str:
        return f"{APPS}/{self._app.app_id}" if self._app and self._app.app_id else APPS

    def ensure(self, name: str, *, anew: bool) -> None:
        """An app that was made by hand, or whose making was cut short, is left for its secrets to be asked for."""
        url = self._target.slack_request_url
        if self._app and self._app.app_id:
            if self._app.request_url != url:
                self._with_token("point the Slack app at this stack's URL", self._move)
        elif not anew and not secrets.unset(self._target, [self._config.signing_secret_path]):
            print(f"A signing secret is stored, so no app is created. The app's request URL must be {url}")
        elif anew or self._none_exists():
            self._with_token("create the Slack app", lambda token: self._create(token, name))

    def _none_exists(self) -> bool:
        if self._app is None:
            return True
        doubt = f"An earlier run may have created the app without hearing back. Look for it at {APPS}."
        if not sys.stdin.isatty():
            there = f"pass its Signing Secret with --secret {self._config.signing_secret_path}=FILE"
            raise CommandError(f"{doubt} If it is there, {there}. If not, pass --new-app.")
        return agrees(f"{doubt} Is it missing, so that one should be created?")

    def _with_token(self, purpose: str, act: Callable[[str], None]) -> None:
        if self._token is not None:
            act(self._token)
            return
        need = f"To {purpose}, setup needs a configuration token. {_WHERE}"
        if not sys.stdin.isatty():
            raise CommandError(f"{need} Pass it with --configuration-token-file.")
        print(f"\n{need}", flush=True)
        while token := secret_values.typed("Configuration token (not shown, and not stored): "):
            try:
                act(token)
            except _BadToken as error:
                print(error, file=sys.stderr)
            else:
                return
        raise CommandError("No token was given. To make the app by hand, see `threadwire manifest`.")

    def _create(self, token: str, name: str) -> None:
        url = self._target.slack_request_url
        document = manifest(self._config, name, url)
        self._call(token, "validate", manifest=document)  # Slack allows one create a minute, and many of these
        _record(_App.model_validate({"requestUrl": url}))
        try:
            created = slack.call(self._target, token, "apps.manifest.create", manifest=document)
        except SlackError as error:
            if error.remedy is not Remedy.LOOK_FIRST:
                _RECORD.unlink()
            raise _explained(error) from None
        self._app = _record(_App.model_validate({"appId": created["app_id"], "requestUrl": url}))
        print(printable(f"Created the Slack app {name}: {self.page}"))
        for key, field in _CREDENTIALS.items():
            if (path := self._config.connection.secret_path(key)) in self._config.secret_paths():
                secret_values.store(self._target, path, created["credentials"][field], self._config)

    def _move(self, token: str) -> None:
        """An update replaces the whole manifest, so it starts from the app's own, with whatever its owner has added."""
        assert self._app
        id, url = self._app.app_id, self._target.slack_request_url
        document = self._call(token, "export", app_id=id)["manifest"]
        for part in ("event_subscriptions", "interactivity"):
            document["settings"].setdefault(part, {})["request_url"] = url
        if redirects := manifest(self._config, "", url)["oauth_config"].get("redirect_urls"):
            document["oauth_config"]["redirect_urls"] = redirects
        self._call(token, "update", app_id=id, manifest=document)
        self._app = _record(self._app.model_copy(update={"request_url": url}))

    def _call(self, token: str, action: str, **arguments: Any) -> Json:
        if not token.startswith("xoxe.xoxp-") or not secret_values.is_one_word(token):
            raise _BadToken(f"That is not a configuration token, which starts with xoxe.xoxp-. {_WHERE}")
        try:
            return slack.call(self._target, token, f"apps.manifest.{action}", **arguments)
        except SlackError as error:
            raise _explained(error) from None


def _explained(error: SlackError) -> CommandError:
    code = one_line(error.code)
    if code in (*TOKEN_REFUSED, "not_allowed_token_type"):
        return _BadToken(f"Slack refuses the configuration token ({code}). One lasts 12 hours. {_WHERE}")
    if code == "app_not_found":
        return CommandError(f"Slack has no app with the id in {_RECORD}. For another, delete that and pass --new-app.")
    if error.passes_by_itself:
        return CommandError(f"Slack is busy or did not answer ({code}). Wait a minute.")
    return CommandError(printable(one_line(f"Slack refuses the app ({error}).")))


def _recorded() -> _App | None:
    try:
        return _App.model_validate_json(_RECORD.read_bytes().decode("utf-8-sig"))
    except FileNotFoundError:
        return None
    except ValidationError, UnicodeDecodeError:
        raise CommandError(f"{_RECORD} is not as setup wrote it. Restore it, or delete it.") from None


def _record(app: _App) -> _App:
    new_project.write(_RECORD, new_project.as_json(app.model_dump(by_alias=True)), quietly=not app.app_id)
    return app
