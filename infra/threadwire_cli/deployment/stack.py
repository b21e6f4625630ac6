"""A deployment on AWS, found through its stack's outputs."""

import json
import os

from boto3 import Session
from botocore.exceptions import ClientError, NoRegionError

from threadwire.adapters.aws import config_bucket
from threadwire.core.base import resources
from threadwire.core.base.ports import Json
from threadwire.usecases.operations.config_history import History, read_history
from threadwire_cdk import outputs
from threadwire_cli.base.errors import CommandError
from threadwire_cli.deployment.base import Deployment


def session_in(region: str | None, profile: str | None) -> tuple[Session, str]:
    """The operator's session, and the Region that they mean."""
    session = Session(profile_name=profile)
    # The AWS CLI and the CDK read AWS_REGION first. boto3 does not read it at all.
    region = region or os.environ.get("AWS_REGION") or session.region_name
    if not region:
        raise NoRegionError
    return session, region


class Stack(Deployment):
    def __init__(self, name: str, region: str | None, profile: str | None) -> None:
        session, region = session_in(region, profile)
        super().__init__(session, region_name=region)
        self.label = f"stack {name} in {region}"
        self._stack = name
        self.outputs = self._outputs(name)
        self.slack_request_url = self.outputs[outputs.SLACK_REQUEST_URL]
        function = self.client("lambda").get_function_configuration(FunctionName=self.outputs[outputs.SWEEPS_FUNCTION])
        if "Variables" not in function.get("Environment", {}):
            raise CommandError(f"The settings of {self.label} cannot be read. Allow yourself kms:Decrypt on its key.")
        self.environment = function["Environment"]["Variables"]
        self.in_vpc = bool(function.get("VpcConfig", {}).get("SubnetIds"))

    def _outputs(self, name: str) -> dict[str, str]:
        missing = CommandError(f"There is no {self.label}. Check --stack and --region, or run `cdk deploy`.")
        try:
            [stack] = self.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        except ClientError as error:
            if error.response["Error"]["Code"] == "ValidationError":
                raise missing from None
            raise
        status = stack["StackStatus"]
        found = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", ())}
        if status == "DELETE_COMPLETE":
            raise missing
        if outputs.SWEEPS_FUNCTION in found:
            return found
        if status in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
            raise CommandError(f"The {self.label} holds no Threadwire. Name the one that does with --stack.")
        raise CommandError(f"The {self.label} is {status}. Try again once `cdk deploy` has succeeded.")

    def config_history(self) -> History:
        self.require_settled()
        if deploy := self.environment.get(config_bucket.DEPLOY):
            archive = config_bucket.ConfigBucket(lambda: self.client("s3"), self.environment[config_bucket.BUCKET])
            if history := read_history(self.store, archive, deploy):
                return history
        raise CommandError(f"The {self.label} has no record of its config. Run `cdk deploy` with this release first.")

    def require_settled(self) -> None:
        """A config that is applied while a deploy runs, or to the deploy that it replaced, would be lost."""
        [stack] = self.client("cloudformation").describe_stacks(StackName=self._stack)["Stacks"]
        function = self.client("lambda").get_function_configuration(FunctionName=self.outputs[outputs.SWEEPS_FUNCTION])
        if stack["StackStatus"].endswith("_IN_PROGRESS") or function["Environment"]["Variables"] != self.environment:
            raise CommandError(f"The {self.label} is being deployed, so nothing was changed. Try again afterwards.")

    @property
    def operator(self) -> str:
        return str(self.client("sts").get_caller_identity()["Arn"])

    def _config_text(self) -> str:
        return str(self.ask_sweeps({"ask": "config"})["config"])

    def ask_sweeps(self, event: Json) -> Json:
        function = self.outputs[outputs.SWEEPS_FUNCTION]
        client = self.client("lambda", read_timeout=resources.FUNCTION_TIMEOUTS["sweeps"] + 10)
        reply = client.invoke(FunctionName=function, Payload=json.dumps(event))
        answer: Json = json.load(reply["Payload"])
        if "FunctionError" in reply:
            cause = answer.get("errorType", "an error")
            raise CommandError(f"The function {function} failed with {cause}. Its CloudWatch log says why.")
        return answer
