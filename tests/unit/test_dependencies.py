"""pyproject.toml declares what the source imports, and the pinned requirements satisfy it."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.manual.pages import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DECLARED = {canonicalize_name(each.name): each for each in map(Requirement, PROJECT["project"]["dependencies"])}
OURS = {Path(folder).name for folder in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]}


def imported_packages():
    graph = grimp.build_graph(*OURS, include_external_packages=True, cache_dir=None)
    return {module.partition(".")[0] for module in graph.modules} - sys.stdlib_module_names - OURS


def test_every_imported_package_is_declared():
    providers = {name: set(map(canonicalize_name, found)) for name, found in packages_distributions().items()}
    imported = imported_packages()
    assert {"httpx", "PIL"} <= imported  # at the top of a file, and lazily
    assert {name for name in imported if not providers.get(name, set()) & DECLARED.keys()} == set()


def test_the_versions_that_the_tests_run_on_are_within_the_declared_ranges():
    pins = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "requirements" / "dev.txt").read_text(), re.MULTILINE)
    assert DECLARED.keys() <= {name for name, _ in pins}
    assert [(name, pin) for name, pin in pins if name in DECLARED and pin not in DECLARED[name].specifier] == []


def test_botocore_can_sign_with_the_credentials_of_aws_login():
    from botocore.compat import HAS_CRT

    assert "crt" in DECLARED["botocore"].extras and HAS_CRT
