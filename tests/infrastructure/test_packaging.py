"""What the functions are shipped with."""

import json
import os
import re
import struct
import subprocess
import sys
from typing import get_args

import pytest

from tests.infrastructure.templates import default, everything
from tests.support.deployed import ROOT
from threadwire.core.base import resources
from threadwire.core.config import Config
from threadwire.core.config.language_model import Provider
from threadwire_cdk import outputs, packaging
from threadwire_cdk.faults import CannotDeploy

HOSTED_LIBRARIES = {"pydantic_ai", "mcp", "jsonschema"}
EVERY_PROVIDER = packaging.dependencies_for(get_args(Provider))
QUEUE_URL = "http://127.0.0.1:9/000000000000/queue"  # stands in for each value that only a deploy knows
LAMBDAS_SIZE_LIMIT = 250 * 1024 * 1024


def packages(stack, function):
    return {path.name for path in stack.shipped(function)[1].iterdir()}


def run_as_shipped(function, program, other_layer=None):
    """On an interpreter that sees the function's code and layer, and nothing else. Returns the JSON that it prints."""
    code, layer = everything().shipped(function)
    written = everything().functions[function]["Environment"]["Variables"]
    variables = {name: value if isinstance(value, str) else QUEUE_URL for name, value in written.items()}
    variables.pop("THREADWIRE_TRACING", None)  # outside Lambda, the X-Ray SDK would want a client of its own
    result = subprocess.run(
        [packaging.lambda_python(), "-S", "-B", "-c", program],
        cwd=code,
        env=variables | os.environ | {"PYTHONPATH": f"{code}:{other_layer or layer}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def imported_by(function):
    program = f"import json, sys, threadwire_functions.{function}; print(json.dumps([*sys.modules]))"
    return {module.partition(".")[0] for module in run_as_shipped(function, program)}


def test_the_layer_holds_nothing_that_no_function_imports():
    assert not packages(default(), "turns") & {"yaml", "bin", *HOSTED_LIBRARIES}


def test_hosted_libraries_go_only_to_the_functions_that_call_agents():
    stack = everything()
    assert {name for name in stack.functions if packages(stack, name) >= HOSTED_LIBRARIES} == {"turns", "sweeps"}
    assert len(default().all("Lambda::LayerVersion")) == 1


@pytest.mark.parametrize("function", [*resources.FUNCTION_TIMEOUTS, "audit_events"])
def test_a_handler_starts_on_what_it_ships_with_and_only_turns_loads_a_hosted_library(function):
    """`turns` loads them as it starts, so that the first turn does not wait."""
    assert bool(imported_by(function) & HOSTED_LIBRARIES) == (function == "turns")


def test_a_config_on_bedrock_ships_no_other_providers_sdk():
    assert not packages(everything(), "turns") & {"openai", "anthropic", "google"}


def test_the_layer_with_every_provider_opens_each_and_is_under_200_mb():
    program = """
import json
from threadwire.adapters.models import providers
from threadwire.adapters.models.endpoint import Credentials
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
opened = []
for name in ("openai", "azure", "anthropic", "google"):
    model = LanguageModel.model_validate({"provider": name, "name": "a", "url": "http://127.0.0.1:9"})
    opened.append(providers._opener(model)(model, Credentials("", {}, ()), Prompt([], []), 1).model.system)
print(json.dumps(opened))
"""
    layer = packaging.build_layer(packaging.host_architecture(), EVERY_PROVIDER) / "python"

    assert run_as_shipped("turns", program, layer) == ["openai", "azure", "anthropic", "google"]
    assert sum(file.stat().st_size for file in layer.rglob("*")) < 200_000_000


@pytest.mark.parametrize("function", ["slack_events", "webhooks"])
def test_the_functions_that_face_the_internet_load_no_heavy_library(function):
    assert not imported_by(function) & {"pydantic", "httpx", "re2", "boto3", "slack_sdk", "aws_xray_sdk"}


def test_every_module_of_ours_imports_on_the_hosted_layer():
    """Many imports are made late, so starting a handler does not show what it lacks. YAML is read only at synth,
    and this config's models are on Bedrock."""
    program = """
import importlib, json, pkgutil, threadwire
missing = set()
for module in pkgutil.walk_packages(threadwire.__path__, "threadwire."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        missing.add(error.name)
print(json.dumps([*missing]))
"""
    assert set(run_as_shipped("turns", program)) == {"yaml", "openai", "anthropic", "google"}


def test_a_function_without_the_hosted_libraries_can_read_a_config_that_has_agents():
    program = """
from threadwire import bootstrap
from threadwire.core.config.kinds import KINDS, model_of
print(sum(len(bootstrap.config().resources(model_of(kind))) for kind in KINDS))
"""
    written = (ROOT / "tests/infrastructure/everything/threadwire.yaml").read_text()
    assert run_as_shipped("intake", program) == written.count("\nkind: ")


def test_a_start_loads_only_part_of_anthropics_sdk():
    program = """
import json, sys
from threadwire.adapters.models import providers
from threadwire.core.config.language_model import LanguageModel
providers.preload([LanguageModel(provider="anthropic", name="a")])
print(json.dumps([sys.get_lazy_imports(), sum(name.startswith("anthropic.") for name in sys.modules)]))
"""
    layer = packaging.build_layer(packaging.host_architecture(), EVERY_PROVIDER) / "python"

    mode, modules = run_as_shipped("turns", program, layer)
    assert mode == "normal" and 0 < modules < 1500  # of about 3,700


def test_the_slimmed_pillow_reads_and_scales_every_format():
    program = """
import io, json
from PIL import Image
from threadwire.core.agents.images import fitted
widths = []
for name in ("PNG", "JPEG", "GIF", "WEBP", "BMP"):
    Image.new("RGB", (9000, 9)).save(content := io.BytesIO(), name)
    widths.append(fitted(content.getvalue()).width)
print(json.dumps(widths))
"""
    layer = packaging.build_layer(packaging.host_architecture(), EVERY_PROVIDER) / "python"

    assert run_as_shipped("turns", program, layer) == [8000] * 5


def test_the_slimmed_botocore_finds_the_same_endpoints_and_operations():
    program = f"""
import json, os, botocore.session
del os.environ["AWS_ENDPOINT_URL"]
session, regions = botocore.session.get_session(), ("eu-west-1", "us-gov-west-1", "cn-north-1")
clients = [session.create_client(service, region) for service in {EVERY_PROVIDER.services} for region in regions]
session.create_client("s3").generate_presigned_url("get_object", {{"Bucket": "a-b", "Key": "c"}})  # signed, not sent
print(json.dumps([[each.meta.endpoint_url, each.meta.service_model.operation_names] for each in clients]))
"""
    stock = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    assert run_as_shipped("turns", program) == json.loads(stock)


@pytest.mark.parametrize("stack", [default, everything])
def test_every_module_has_bytecode_that_lambda_trusts_whatever_the_file_times(stack):
    sources = [source for folder in stack().shipped("turns") for source in folder.rglob("*.py")]
    assert len(sources) > 500
    for source in sources:
        with (source.parent / "__pycache__" / f"{source.stem}.cpython-315.pyc").open("rb") as bytecode:
            assert bytecode.read(8)[4:] == b"\x01\0\0\0"  # PEP 552: by hash, and unchecked


def test_the_default_layers_binaries_are_for_arm64():
    binaries = list(default().shipped("turns")[1].rglob("*.so"))
    assert {struct.unpack_from("<H", binary.read_bytes(), 18)[0] for binary in binaries} == {183}  # ELF's EM_AARCH64


def test_the_largest_function_leaves_a_fifth_of_what_lambda_allows():
    folders = [packaging.build_layer(packaging.host_architecture(), EVERY_PROVIDER), packaging.build_code({})]
    assert sum(file.stat().st_size for folder in folders for file in folder.rglob("*")) < 0.8 * LAMBDAS_SIZE_LIMIT


def test_runbooks_are_indexed_into_the_shipped_config():
    config = Config.loads((everything().shipped("turns")[0] / outputs.CONFIG_FILE).read_text())
    assert "fortnight" in config.runbooks("default/writer")


def test_slack_events_ships_without_the_config_so_a_change_to_it_starts_nothing_cold():
    configured = {name for name in default().functions if (default().shipped(name)[0] / outputs.CONFIG_FILE).exists()}
    assert configured == {"intake", "turns", "outbox", "sweeps", "config_guard"}


@pytest.mark.parametrize("dependencies", [packaging.BASE, EVERY_PROVIDER])
def test_a_layer_pins_the_versions_that_the_tests_run_on(dependencies):
    def pins(file):
        return set(re.findall(r"^[\w.-]+==[\w.]+", file.read_text(), re.MULTILINE))

    for name in dependencies.requirements:
        assert set() < pins(packaging.REQUIREMENTS / name) <= pins(ROOT / "requirements/dev.txt")


def test_a_failed_build_says_why_and_leaves_nothing_to_be_mistaken_for_a_layer(tmp_path, monkeypatch):
    monkeypatch.setenv("THREADWIRE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "unhashed.txt").write_text("six==1.17.0\n")
    with pytest.raises(CannotDeploy, match=r"(?s)Could not install.*hash"):
        packaging.build_layer("arm64", packaging.Dependencies((str(tmp_path / "unhashed.txt"),), ()))
    assert not list((tmp_path / "cache").iterdir())
