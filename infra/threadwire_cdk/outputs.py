"""How a deployment is found: by its stack's name, and these output keys."""

from typing import Annotated

from threadwire.core.config.values import shaped

DEFAULT_STACK = "Threadwire"
StackName = Annotated[str, shaped(r"[A-Za-z][A-Za-z0-9-]*", 64, "letters, digits and -, starting with a letter")]
CONFIG_FILE = "config.json"  # `Config.dumps()`, at the top of the code, which is where Lambda starts a function

SLACK_REQUEST_URL = "SlackRequestUrl"
SWEEPS_FUNCTION = "SweepsFunction"  # its environment names the tables and queues, and its code holds `CONFIG_FILE`
SLACK_EVENTS_LOG = "SlackEventsLog"  # its log group, where refused signatures show
HOOKS_URL = "HooksUrl"  # followed by `/<namespace>/<binding>`; absent when no trigger takes webhooks
ALARM_TOPIC = "AlarmTopic"
DASHBOARD = "Dashboard"
DOMAIN_TARGET = "DomainTarget"
NEXT_STEPS = "NextSteps"
