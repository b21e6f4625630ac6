"""What IAM must allow for the hosted Agents that a config's Bindings reach."""

from collections.abc import Iterator

from threadwire.core.config import Config
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.tool import Tool
from threadwire.core.hosted.team import library_tools, team

Access = tuple[tuple[str, ...], str]  # actions, and a resource in `Fn::Sub` syntax

_INVOKE = ("bedrock:InvokeModelWithResponseStream",)
_ACCOUNT = "${AWS::AccountId}"
_GEOGRAPHIES = {"global", "us", "us-gov", "eu", "apac", "jp", "au", "ca", "in"}


def aws_access(config: Config) -> list[Access]:
    found: list[Access] = []
    for agent in team(config, config.bindings()):
        found += [each for model in agent.models.values() if model.provider == "bedrock" for each in _model(model)]
        found += [each for tool in library_tools(config, agent) for each in _tool(tool)]
        if (knowledge := agent.spec.knowledge) and knowledge.knowledge_base_id:
            base = _arn("bedrock", knowledge.region, f"knowledge-base/{knowledge.knowledge_base_id}")
            found.append((("bedrock:Retrieve",), base))
    return list(dict.fromkeys(found))


def _model(model: LanguageModel) -> Iterator[Access]:
    """An inference profile is authorized as itself, and as its model in whichever Region it picks."""
    is_arn = model.name.startswith("arn:")
    id = model.name.rpartition("/")[2]
    geography, _, underlying = id.partition(".")
    is_profile = ":inference-profile/" in model.name or (not is_arn and geography in _GEOGRAPHIES)
    if is_arn:
        yield _INVOKE, model.name
    elif is_profile:
        yield _INVOKE, _arn("bedrock", model.region, f"inference-profile/{id}")
    else:
        yield _INVOKE, _arn("bedrock", model.region, f"foundation-model/{id}", account="")
    if is_profile:
        yield _INVOKE, _arn("bedrock", "*", f"foundation-model/{underlying}", account="")


def _tool(tool: Tool) -> Iterator[Access]:
    if function := tool.spec.function:
        yield ("lambda:InvokeFunction",), function.arn
    if not (cloudwatch := tool.spec.cloudwatch):
        return
    if cloudwatch.read == "alarms":
        yield ("cloudwatch:DescribeAlarmHistory", "cloudwatch:DescribeAlarms"), "*"  # or composite alarms are hidden
    elif cloudwatch.read == "metrics":
        yield ("cloudwatch:GetMetricData", "cloudwatch:GetMetricWidgetImage"), "*"  # they have no resource
    for group in cloudwatch.log_groups:
        yield ("logs:FilterLogEvents",), _arn("logs", cloudwatch.region, f"log-group:{group}:*")


def _arn(service: str, region: str | None, resource: str, account: str = _ACCOUNT) -> str:
    return f"arn:${{AWS::Partition}}:{service}:{region or '${AWS::Region}'}:{account}:{resource}"
