"""`threadwire setup`: from an empty folder to a first answer."""

import argparse
import sys

from threadwire.core.base import limits
from threadwire_cdk.faults import CannotDeploy
from threadwire_cli import deployment
from threadwire_cli.base import new_project, project, questions
from threadwire_cli.base.errors import CommandError
from threadwire_cli.deployment import secret_values
lazy from threadwire_cli.deployment.faults import explained
lazy from threadwire_cli.deployment.stack import Stack
lazy from threadwire_cli.setup import credentials, first_answer, folder
lazy from threadwire_cli.setup.account import Account
lazy from threadwire_cli.setup.slack_app import SlackApp

_WAIT_ON_A_TERMINAL = 5 * limits.MINUTE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    new_project.add_arguments(parser)
    add("--agent-needs-token", action="store_true", help="the agent wants a bearer token, the secret NAME/token")
    add("--alarm-email", metavar="ADDRESS", help="where the stack's own alarms go")
    add("--setting", action="append", default=[], metavar="KEY=VALUE", help="any other setting for cdk.json")
    add("--stack", metavar="NAME", help="the CloudFormation stack (default: as in cdk.json, or Threadwire)")
    deployment.add_account_arguments(parser)
    add("--app-name", default=project.APP_NAME, metavar="NAME", help="the app's name in Slack (default: %(default)s)")
    add("--configuration-token-file", metavar="FILE", help="holds the Slack token with which the app is created")
    add("--new-app", action="store_true", help="create the app, though there may be one already")
    add("--secret", action="append", default=[], metavar="PATH=FILE", help="such as slack/botToken=token.txt")
    add("--wait", type=int, metavar="SECONDS", help="for a first answer (default: 300 on a terminal, otherwise 0)")
    add("--yes", action="store_true", help="deploy without asking, and ask only for what is required")
    parser.epilog = "It works in the current folder, asks for what is missing, and can be run again after any failure."
    parser.set_defaults(config=None)


def run(args: argparse.Namespace) -> int:
    args.app_name = project.app_name("--app-name", args.app_name)
    if args.wait is not None and not 0 <= args.wait <= limits.HOUR:
        raise CommandError(f"--wait takes 0 to {limits.HOUR} seconds.")
    file = args.configuration_token_file
    token = None if file is None else credentials.read("--configuration-token-file", file)
    with explained():
        account = Account(args.region, args.profile)
    try:
        plan = folder.plan(args)
    except CannotDeploy as error:
        raise CommandError(str(error)) from None
    values = credentials.passed(args.secret, plan.config)
    plan.write()
    if not args.yes:
        _confirm(account, plan.settings.stack)
    try:
        with explained():
            account.deploy()
            _connect_slack(Stack(plan.settings.stack, account.region, args.profile), plan, token, values, args)
    except CommandError as error:
        raise CommandError(f"{error} Run `threadwire setup` again to go on from here.") from None
    return 0


def _confirm(account: Account, stack: str) -> None:
    first = "" if account.is_bootstrapped else "runs `cdk bootstrap`, and then "
    where = f"account {account.id} in {account.region}"
    warning = f"This {first}deploys the stack {stack}, with its IAM roles, to {where}."
    questions.confirm(warning, otherwise="Nothing was deployed.")


def _connect_slack(
    target: Stack, plan: folder.Folder, token: str | None, values: dict[str, str], args: argparse.Namespace
) -> None:
    config = plan.config
    for path, value in values.items():
        secret_values.store(target, path, value, config)
    app = SlackApp(target, config, token)
    app.ensure(args.app_name, anew=args.new_app)
    credentials.ask_for_unset(target, config, app.page)
    since = target.runtime.now()
    first_answer.check(target, args)
    if email := plan.settings.alarm_email:
        print(f"Alarms go to {email}, once the link that AWS has mailed there is opened.")
    else:
        print("Nobody hears the stack's own alarms. To change that, run this again with --alarm-email.")
    print(f"\nNow mention {args.app_name} in the channel, and say hello.", flush=True)
    default = _WAIT_ON_A_TERMINAL if sys.stdin.isatty() else 0
    if seconds := default if args.wait is None else args.wait:
        first_answer.wait_for(target, seconds, since=since, app_page=app.page)
    print("Setup is done. None of the files that it wrote holds a secret, so you can commit them.")
    print("After you edit the config, run `threadwire apply`.")
