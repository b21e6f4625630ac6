"""No file imports itself by way of others. import-linter orders the subjects; this looks inside them too."""

from graphlib import CycleError, TopologicalSorter

import grimp

PACKAGES = ("threadwire", "threadwire_functions", "threadwire_cdk", "threadwire_cli", "threadwire_sandbox")


def circle_in(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_there_is_no_circle_of_files():
    assert circle_in(grimp.build_graph(*PACKAGES, cache_dir=None)) == []


def test_imports_inside_a_function_or_only_for_types_count(tmp_path, monkeypatch):
    (package := tmp_path / "circular").mkdir()
    (package / "__init__.py").write_text("def later():\n    import circular.typed\n")
    (package / "typed.py").write_text("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import circular\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert set(circle_in(grimp.build_graph("circular", cache_dir=None))) == {"circular", "circular.typed"}
