"""Whatever a test starts, it can reach neither AWS nor a metadata address."""

import os

from hypothesis import settings

for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    CDK_DISABLE_CLI_TELEMETRY="true",
    CDK_DISABLE_VERSION_CHECK="true",
    JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION="1",
    THREADWIRE_SLACK_API="http://127.0.0.1:9/",
)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=20)
settings.load_profile("seeded")
