"""Time for a cold `webhooks` function to answer a signed event, on the modelled network. Sentry waits 1 s."""

import json
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.acknowledgement import COLD_STARTS, Aws, Function, environment, started
from tests.benchmarks.alerts import report
from tests.benchmarks.kit.cpu_share import cpu_shares
from tests.support import hooks
from tests.support.configs import loaded
from threadwire.core.base import resources
from threadwire_cdk import packaging
from threadwire_sandbox import loopback
from threadwire_sandbox.serving import serving
from threadwire_sandbox.slack.delivery import SIGNING_SECRET

AWS_DELAY = 0.006
TARGET_MS = 300


def signed_event():
    """As API Gateway passes it on."""
    body = json.dumps(hooks.sentry_issue_event())
    path = {"namespace": "default", "binding": "payments"}
    headers = hooks.signature("sentry", body.encode(), SIGNING_SECRET)
    return json.dumps({"headers": headers, "body": body, "pathParameters": path})


def main():
    layer = packaging.build_layer(packaging.host_architecture()) / "python"
    function, aws = Function("threadwire_functions.webhooks", [packaging.build_code({}), layer]), Aws(AWS_DELAY)
    times, cpu = [], []
    with (
        TemporaryDirectory() as folder,
        loopback.listen() as listener,
        serving(aws.app, listener),
        cpu_shares() as limit,
    ):
        config = Path(folder, "config.json")
        config.write_text(loaded(binding={"chat": {"triggers": [hooks.signed_hook("sentry")]}}).dumps())
        variables = environment(loopback.url_of(listener), "") | {resources.CONFIG_PATH: str(config)}
        for _ in range(COLD_STARTS):
            start = time.perf_counter()
            with started(function, variables, limit) as call:
                call(signed_event())
                times.append(1000 * (time.perf_counter() - start))
                cpu.append(1000 * call.cpu_seconds())
    assert aws.handed_on == {"SendMessage": COLD_STARTS}, f"Not all was queued: {aws.handed_on}"
    median = statistics.median(times)
    report("A cold answer to a signed webhook, median", f"{median:.0f} ms", f"< {TARGET_MS} ms", median < TARGET_MS)
    print(f"  its CPU time is {statistics.median(cpu):.0f} ms")


if __name__ == "__main__":
    main()
