"""Synthesized stacks, each made once for all tests, and ways to read them."""

import json
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

from aws_cdk import App, Stack, Validations
from cdk_nag import AwsSolutionsChecks

from tests.support.deployed import ROOT
from threadwire_cdk import packaging
from threadwire_cdk.construct import Threadwire
from threadwire_cdk.settings import Domain, Settings, Vpc

KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
CERTIFICATE = "arn:aws:acm:us-east-1:123456789012:certificate/1234abcd-12ab-34cd-56ef-1234567890ab"

_scratch = tempfile.TemporaryDirectory()


@cache
def default():
    """What `cdk deploy` makes in the project's root."""
    return synthesize("Threadwire", ROOT / "config", Settings())


@cache
def everything():
    """No setting at its default."""
    settings = Settings(
        memory=2048,
        event_memory=1024,
        tracing=True,
        turn_timeout="5m",
        concurrency=20,
        audit_retention="400d",
        log_retention_days=7,
        kms_key_arn=KEY,
        snap_start=True,
        domain=Domain(name="bot.example.com", certificate_arn=CERTIFICATE),
        vpc=Vpc(subnet_ids=["subnet-0123456789abcdef0"], security_group_ids=["sg-0123456789abcdef0"]),
        alarm_email="oncall@example.com",
        architecture=packaging.host_architecture(),
        slack_api="https://slack-gov.com/api",
    )
    return synthesize("Staging", Path(__file__).with_name("everything"), settings)


@cache
def example():
    return synthesize(
        "Example", ROOT / "examples/cloudwatch-investigator", Settings(architecture=packaging.host_architecture())
    )


def synthesize(name, config, settings):
    """As in a team's own app that runs cdk-nag."""
    folder = Path(tempfile.mkdtemp(dir=_scratch.name))
    app = App(outdir=str(folder), context={"aws:cdk:disable-asset-staging": True})
    Threadwire(Stack(app, name), "Threadwire", config=config, settings=settings)
    check_and_synthesize(app)
    return Template(name, folder)


def check_and_synthesize(app):
    Validations.of(app).add_plugins(AwsSolutionsChecks(app))
    app.synth()


class Template:
    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        self.file = folder / f"{name}.template.json"
        template = json.loads(self.file.read_text())
        self.resources, self.outputs = template["Resources"], template["Outputs"]
        self.functions = {function["Handler"].split(".")[1]: function for function in self.all("Lambda::Function")}

    def all(self, kind):
        """The properties of each resource of a type, such as `SQS::Queue`."""
        return [each.get("Properties", {}) for each in self.resources.values() if each["Type"] == f"AWS::{kind}"]

    def one(self, name):
        """The properties of the resource that `text` calls by this name."""
        [found] = [resource for id, resource in self.resources.items() if _short(id) == name]
        return found["Properties"]

    def statements(self, role):
        policies = [*self.all("IAM::Policy"), *self.all("IAM::ManagedPolicy")]
        own = [policy for policy in policies if {"Ref": role["Fn::GetAtt"][0]} in policy["Roles"]]
        return [statement for policy in own for statement in policy["PolicyDocument"]["Statement"]]

    def grants(self, function):
        """The actions that a function's role is allowed, by resource."""
        allowed = defaultdict(set)
        for statement in self.statements(self.functions[function]["Role"]):
            for resource in listed(statement["Resource"]) if statement["Effect"] == "Allow" else []:
                allowed[text(resource)] |= set(listed(statement["Action"]))
        return dict(allowed)

    def asset(self, code):
        """The folder that was zipped for a function's `Code` or a layer's `Content`."""
        assets = json.loads((self.folder / f"{self.name}.assets.json").read_text())["files"]
        return Path(assets[code["S3Key"].removesuffix(".zip")]["source"]["path"]).with_suffix("")

    def shipped(self, function):
        """The folders that a function can import from: its code, and its layer's packages."""
        [layer] = self.functions[function]["Layers"]
        content = self.resources[layer["Ref"]]["Properties"]["Content"]
        return self.asset(self.functions[function]["Code"]), self.asset(content) / "python"

    def dashboard(self):
        [dashboard] = self.all("CloudWatch::Dashboard")
        return json.loads(text(dashboard["DashboardBody"]))["widgets"]


def listed(value):
    return value if isinstance(value, list) else [value]


def text(value):
    """A value with each reference replaced by its resource's short name."""
    match value:
        case {"Ref": id} | {"Fn::GetAtt": [id, "Arn"]}:
            return _short(id)
        case {"Fn::GetAtt": [id, attribute]}:
            return f"{_short(id)}.{attribute}"
        case {"Fn::Join": [separator, parts]}:
            return separator.join(map(text, parts))
        case {"Fn::Select": [_, {"Fn::Split": [_, whole]}]}:
            return text(whole)
        case {"Fn::Sub": written}:
            return written.replace("${", "").replace("}", "")
    return value


def _short(id):
    return id if "::" in id else id[:-8].removeprefix("Threadwire").removeprefix("Storage")
