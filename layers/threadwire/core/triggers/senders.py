"""Where each sender's events have the parts of an alert. To add a sender, add its layouts here.

An event's kind is told from its body, since the headers that name it are not signed.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from threadwire.core.triggers.payloads import Layout, Text, text


def _details(**templates: str) -> dict[str, Text]:
    return {label.replace("_", " "): text(template) for label, template in templates.items()}


_PAGERDUTY_INCIDENT = Layout(
    title=text("{/event/data/title}"),
    key=text("{/event/data/id}"),
    series=text("{/event/data/service/id}"),
    state=text("{/event/event_type}"),
    fires={"incident.triggered", "incident.reopened"},
    resolves={"incident.resolved"},
    link=text("{/event/data/html_url}"),
    time=text("{/event/occurred_at}"),
    identity=text("{/event/id}"),
    details=_details(
        incident="#{/event/data/number}",
        service="{/event/data/service/summary}",
        urgency="{/event/data/urgency}",
        priority="{/event/data/priority/summary}",
        team="{/event/data/teams/0/summary}",
        created="{/event/data/created_at}",
    ),
)

# It comes first, because a deployment's event can also hold the workflow run that made it.
_GITHUB_DEPLOYMENT = Layout(
    title=text("Deployment of {/repository/full_name} to {/deployment_status/environment|/deployment/environment}"),
    key=text("deployment/{/repository/id}/{/deployment_status/environment|/deployment/environment}"),
    state=text("{/deployment_status/state}"),
    fires={"failure", "error"},
    resolves={"success"},
    link=text("{/deployment_status/log_url|/deployment_status/target_url|/repository/html_url}"),
    time=text("{/deployment_status/created_at}"),
    details=_details(
        event="deployment_status",
        repository="{/repository/full_name}",
        environment="{/deployment_status/environment|/deployment/environment}",
        state="{/deployment_status/state}",
        ref="{/deployment/ref}",
        commit="{/deployment/sha}",
        by="{/deployment/creator/login}",
        description="{/deployment_status/description}",
    ),
)
_GITHUB_WORKFLOW = Layout(
    title=text("{/workflow/name|/workflow_run/name} on {/workflow_run/head_branch} in {/repository/full_name}"),
    # A fork's branch can have the name of one of the repository's own.
    key=text("workflow/{/workflow_run/workflow_id}/{/workflow_run/head_repository/id}/{/workflow_run/head_branch}"),
    state=text("{/workflow_run/conclusion}"),
    fires={"failure", "timed_out", "startup_failure"},
    resolves={"success"},
    only_if={"/action": "completed"},
    link=text("{/workflow_run/html_url}"),
    time=text("{/workflow_run/updated_at}"),
    details=_details(
        event="workflow_run",
        repository="{/repository/full_name}",
        branch="{/workflow_run/head_branch}",
        conclusion="{/workflow_run/conclusion}",
        started_by="{/workflow_run/event}",
        run="{/workflow_run/id}",
        commit="{/workflow_run/head_sha}",
        message="{/workflow_run/head_commit/message}",
    ),
)
_GITHUB_ISSUE = Layout(
    title=text("{/issue/title}"),
    key=text("issue/{/issue/id}"),
    state=text("{/action}"),
    fires={"opened", "reopened"},
    resolves={"closed"},
    link=text("{/issue/html_url}"),
    time=text("{/issue/updated_at}"),
    details=_details(
        event="issues",
        repository="{/repository/full_name}",
        issue="#{/issue/number}",
        author="{/issue/user/login} ({/issue/author_association})",
        labels="{/issue/labels/0/name} {/issue/labels/1/name} {/issue/labels/2/name} {/issue/labels/3/name}",
        text="{/issue/body}",
    ),
)

_SENTRY_ISSUE = Layout(
    title=text("{/data/issue/title}"),
    key=text("issue/{/data/issue/id}"),
    state=text("{/action}"),
    fires={"created", "unresolved"},
    resolves={"resolved", "ignored", "archived"},
    link=text("{/data/issue/web_url|/data/issue/permalink}"),
    details=_details(
        project="{/data/issue/project/slug}",
        issue="{/data/issue/shortId}",
        level="{/data/issue/level}",
        culprit="{/data/issue/culprit}",
        events="{/data/issue/count}",
        first_seen="{/data/issue/firstSeen}",
    ),
)
_SENTRY_ISSUE_ALERT = Layout(
    title=text("{/data/event/title}"),
    key=text("issue/{/data/event/issue_id}"),
    state=text("{/action}"),
    fires={"triggered"},
    link=text("{/data/event/web_url}"),
    details=_details(
        rule="{/data/triggered_rule}",
        level="{/data/event/level}",
        culprit="{/data/event/culprit}",
        release="{/data/event/release}",
        tags="{/data/event/tags}",
    ),
)
_SENTRY_METRIC_ALERT = Layout(
    title=text("{/data/description_title}"),
    title_prefix=r"^(?:Critical|Warning|Resolved): ",
    key=text("metric/{/data/metric_alert/id}"),
    series=text("{/data/metric_alert/projects}"),
    state=text("{/action}"),
    fires={"critical", "warning"},
    resolves={"resolved"},
    link=text("{/data/web_url}"),
    details=_details(level="{/action}", projects="{/data/metric_alert/projects}", text="{/data/description_text}"),
)

# Datadog sends what a team's template says. The manual gives this one.
_DATADOG_MONITOR = Layout(
    title=text("{/title}"),
    title_prefix=r"^(?:\[P\d\] )?\[(?:Re-)?(?:Triggered|Warn|No [Dd]ata|Recovered)[^\]]*\] ",
    key=text("{/alert_cycle_key}"),
    series=text("{/alert_scope}"),
    state=text("{/alert_transition}"),
    fires={"Triggered", "Re-Triggered", "Warn", "Re-Warn", "No Data", "Re-No Data", "Renotify"},
    resolves={"Recovered"},
    link=text("{/link}"),
    details=_details(state="{/alert_transition}", scope="{/alert_scope}", tags="{/tags}", text="{/body}"),
)

WEBHOOK_LAYOUTS: dict[str, Sequence[Layout]] = {
    "pagerduty": [_PAGERDUTY_INCIDENT],
    "github": [_GITHUB_DEPLOYMENT, _GITHUB_WORKFLOW, _GITHUB_ISSUE],
    "sentry": [_SENTRY_ISSUE, _SENTRY_ISSUE_ALERT, _SENTRY_METRIC_ALERT],
    "datadog": [_DATADOG_MONITOR],
    "standard": [Layout(title=text("{/type|/event_type}"), key=text("{/type|/event_type} {/data/id}"), body="")],
}


class EventPreset(NamedTuple):
    pattern: dict[str, Any]  # for an EventBridge rule
    layout: Layout


_WHERE = {"account": "{/account}", "region": "{/region}"}
_CONSOLE = "https://console.aws.amazon.com"

EVENT_PRESETS = {
    "health": EventPreset(
        {"source": ["aws.health"], "detail-type": ["AWS Health Event"]},
        Layout(
            title=text("{/detail/eventTypeCode}"),
            key=text("{/detail/affectedAccount|/account}/{/detail/eventArn}"),
            series=text("{/detail/affectedAccount|/account}/{/detail/eventRegion|/region}"),
            state=text("{/detail/statusCode}"),
            fires={"open", "upcoming"},
            resolves={"closed"},
            link=text("https://health.aws.amazon.com/health/home"),
            time=text("{/time}"),
            # One update comes once for each page of its resources, and again from a backup Region.
            identity=text("{/detail/statusCode} {/detail/lastUpdatedTime|/time}"),
            details=_details(
                service="{/detail/service}",
                category="{/detail/eventTypeCategory}",
                account="{/detail/affectedAccount|/account}",
                region="{/detail/eventRegion|/region}",
                starts="{/detail/startTime}",
                text="{/detail/eventDescription/0/latestDescription}",
                resources="{/resources}",
            ),
        ),
    ),
    "guardduty": EventPreset(
        {"source": ["aws.guardduty"], "detail-type": ["GuardDuty Finding"]},
        Layout(
            title=text("{/detail/title}"),
            key=text("{/detail/id}"),
            series=text("{/detail/accountId|/account}/{/region}"),
            link=text(_CONSOLE + "/guardduty/home?region={/region}#/findings?fId={/detail/id}"),
            time=text("{/time}"),
            details=_details(
                severity="{/detail/severity}",
                type="{/detail/type}",
                account="{/detail/accountId|/account}",
                region="{/region}",
                count="{/detail/service/count}",
                text="{/detail/description}",
                resource="{/detail/resource}",
            ),
        ),
    ),
    "codepipeline": EventPreset(
        {
            "source": ["aws.codepipeline"],
            "detail-type": ["CodePipeline Pipeline Execution State Change"],
            "detail": {"state": ["FAILED", "SUCCEEDED"]},
        },
        Layout(
            title=text("Pipeline {/detail/pipeline}"),
            key=text("{/account}/{/region}/{/detail/pipeline}"),
            state=text("{/detail/state}"),
            fires={"FAILED"},
            resolves={"SUCCEEDED"},
            link=text(_CONSOLE + "/codesuite/codepipeline/pipelines/{/detail/pipeline}/view?region={/region}"),
            time=text("{/time}"),
            details=_details(
                state="{/detail/state}",
                execution="{/detail/execution-id}",
                failed_actions="{/additionalAttributes/failedActions}",
                **_WHERE,
            ),
        ),
    ),
    "ecs": EventPreset(
        {
            "source": ["aws.ecs"],
            "detail-type": ["ECS Deployment State Change"],
            "detail": {"eventName": ["SERVICE_DEPLOYMENT_FAILED", "SERVICE_DEPLOYMENT_COMPLETED"]},
        },
        Layout(
            title=text("{/resources/0}"),
            title_prefix=r"^arn:\S*?:service/",
            key=text("{/resources/0}"),
            state=text("{/detail/eventName}"),
            fires={"SERVICE_DEPLOYMENT_FAILED"},
            resolves={"SERVICE_DEPLOYMENT_COMPLETED"},
            time=text("{/detail/updatedAt|/time}"),
            details=_details(
                event="{/detail/eventName}",
                reason="{/detail/reason}",
                deployment="{/detail/deploymentId}",
                service="{/resources/0}",
                **_WHERE,
            ),
        ),
    ),
}
