"""`threadwire manifest`: the Slack app's manifest, with the scopes and events that the config needs."""

import argparse
import json

from threadwire.core.slack import manifest
from threadwire_cli import deployment
from threadwire_cli.base import project
from threadwire_cli.base.errors import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", default=project.APP_NAME, help="the app's name in Slack (default: %(default)s)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--socket", action="store_true", help="for `threadwire sandbox --socket`, with the local config")
    where.add_argument("--url", help="use this request URL and the local config, and ask no deployment")
    project.add_config_argument(parser)
    deployment.add_arguments(parser)
    parser.epilog = "It follows the deployed config. To add scopes before a deploy, name the new one with --config."


def run(args: argparse.Namespace) -> int:
    name = project.app_name("--name", args.name)
    if args.socket:
        config, url = project.load(args), ""
    elif args.url is None:
        with deployment.connect(args) as target:
            config = project.load(args) if args.config else target.config
            url = target.slack_request_url
    elif args.url.startswith("https://"):
        config, url = project.load(args), args.url
    else:
        raise CommandError("--url must be an https URL, such as https://bot.example.com/slack/events.")
    document = manifest.manifest(config, name, url)
    if args.socket:  # Socket Mode takes the place of both request URLs
        settings = document["settings"]
        settings["socket_mode_enabled"] = True
        del settings["event_subscriptions"]["request_url"], settings["interactivity"]["request_url"]
    print(json.dumps(document, indent=2))
    return 0
