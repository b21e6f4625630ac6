"""The HTTP API that Slack and alert senders call."""

import json

from aws_cdk import aws_apigatewayv2 as http
from aws_cdk import aws_certificatemanager as acm
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_apigatewayv2_integrations import HttpLambdaIntegration
from constructs import Construct

from threadwire_cdk import nag
from threadwire_cdk.functions import log_group
from threadwire_cdk.settings import Settings

# For each route. Slack sends a workspace's app at most 30,000 events an hour, about 8 a second.
REQUESTS_PER_SECOND = 100
BURST = 500

_ACCESS_LOG = {
    "requestId": "$context.requestId",
    "time": "$context.requestTime",
    "ip": "$context.identity.sourceIp",
    "route": "$context.routeKey",
    "status": "$context.status",
    "milliseconds": "$context.responseLatency",
    "error": "$context.integrationErrorMessage",
}


class Api(Construct):
    def __init__(self, scope: Construct, id: str, *, name: str, settings: Settings) -> None:
        super().__init__(scope, id)
        self.api = http.HttpApi(self, "Default", api_name=name, create_default_stage=False)
        self.domain = None
        if settings.domain:
            certificate = acm.Certificate.from_certificate_arn(self, "Certificate", settings.domain.certificate_arn)
            self.domain = http.DomainName(self, "Domain", domain_name=settings.domain.name, certificate=certificate)
        stage = self.api.add_stage(
            "Stage",
            auto_deploy=True,
            throttle=http.ThrottleSettings(rate_limit=REQUESTS_PER_SECOND, burst_limit=BURST),
            domain_mapping=http.DomainMappingOptions(domain_name=self.domain) if self.domain else None,
        ).node.default_child
        assert isinstance(stage, http.CfnStage)
        # A group outside /aws/vendedlogs/ needs room in a policy that the whole account shares, which can be full.
        access_log = log_group(self, "AccessLog", settings, f"/aws/vendedlogs/threadwire/{name}/api")
        stage.access_log_settings = http.CfnStage.AccessLogSettingsProperty(
            destination_arn=access_log.log_group_arn, format=json.dumps(_ACCESS_LOG)
        )
        self.url = f"https://{settings.domain.name}" if settings.domain else self.api.api_endpoint
        nag.acknowledge(
            self, "APIG4", "The functions check Slack's signature, each hook's token and each sign-in's cookie."
        )

    def route(self, path: str, function: lambda_.IFunction, method: http.HttpMethod = http.HttpMethod.POST) -> None:
        integration = HttpLambdaIntegration("Function", function)
        self.api.add_routes(path=path, methods=[method], integration=integration)
