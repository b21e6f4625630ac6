"""Tools as MCP servers really describe them, offered in a form that each provider takes."""

import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.model_client import Talk
from tests.support.models import CURRENT, call, say
from threadwire.adapters.models.schemas import portable
from threadwire.adapters.models.tools import unfit
from threadwire.core.base import limits
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.messages import ToolSpec

TEXT = {"type": "string"}


def having(*required, **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


# Each with arguments that it takes, which the fitted schema must take too.
SCHEMAS = {
    "any-of": ({"type": "object", "anyOf": [having("text", text=TEXT), having("url", url=TEXT)]}, {"url": "a"}),
    "one_of": ({"oneOf": [having("kind", kind={"const": 1}), having("kind", kind={"const": 2})]}, {"kind": 2}),
    "all_of": ({"allOf": [having("a", a=TEXT), {"$ref": "#/$defs/b"}], "$defs": {"b": having(b=TEXT)}}, {"a": "a"}),
    "unicode": (having(name=TEXT | {"pattern": r"^[\p{L}\d -]+$"}), {"name": "Zoë"}),
    "lookahead": (having(mail=TEXT | {"pattern": r"^(?!\.).+@.+$"}), {"mail": "a@b"}),
    "bare_array": (having(tags={"type": "array"}), {"tags": [1]}),
    "tuple": (having(at={"type": "array", "items": [{"type": "number"}, TEXT]}), {"at": [1, "a"]}),
    "draft4": (having(n={"type": "number", "minimum": 0, "exclusiveMinimum": True, "required": True}), {"n": 1}),
    "tree": (having(name=TEXT, kids={"type": "array", "items": {"$ref": "#"}}), {"kids": [{"name": "a"}]}),
    "shared": (having(a=TEXT, b={"$ref": "#/properties/a"}) | {"additionalProperties": False}, {"b": "b"}),
    "definitions": ({"$ref": "#/definitions/it", "definitions": {"it": having(a=True)}, "$schema": "x"}, {"a": 1}),
    "keywords": (having("pattern", pattern=TEXT, anyOf=TEXT, title=TEXT, items=TEXT), {"pattern": "("}),
    "3d.plot": ({"type": "object"}, {}),
}


@pytest.mark.parametrize("name", CURRENT)
def test_every_provider_takes_them_all(model, name):
    talk = Talk(model.spec(name), [ToolSpec.of(tool, "", schema) for tool, (schema, _) in SCHEMAS.items()])
    model.script(say("Fine."))

    talk.step("hello")

    assert not any(unfit(talk.model, tool) for tool in talk.tools)
    for sent, (_, arguments) in zip(model.schemas().values(), SCHEMAS.values(), strict=True):
        Draft202012Validator(sent).validate(arguments)
        assert arguments.keys() <= sent["properties"].keys()


def test_what_is_taken_out_is_said_in_words():
    assert portable(SCHEMAS["any-of"][0]) == (having(text=TEXT, url=TEXT), "Give text, or url.")
    assert portable(SCHEMAS["unicode"][0])[0] == having(name=TEXT | {"description": r"Must match ^[\p{L}\d -]+$"})
    assert portable(SCHEMAS["one_of"][0]) == (having("kind", kind={"anyOf": [{"const": 1}, {"const": 2}]}), "")


def test_an_ordinary_schema_is_sent_as_written():
    schema = having("a", a=TEXT | {"pattern": "^[a-z]+$"}, b={"enum": [{"$ref": "x"}]}) | {
        "additionalProperties": False
    }
    assert portable(schema) == (schema, "")


def test_references_that_double_at_each_level_stay_small():
    levels = {str(n): having(a={"$ref": f"#/$defs/{n + 1}"}, b={"$ref": f"#/$defs/{n + 1}"}) for n in range(40)}

    fitted, _ = portable({"$ref": "#/$defs/0", "$defs": levels})

    assert json.dumps(fitted).count('"type"') < limits.TOOL_SCHEMA_NODES


def test_names_that_nova_would_confuse_stay_apart_and_come_back_as_ours(model):
    ours = ["disk-use", "disk_use", "7-day", "x" * 62 + "-a", "9" + "x" * 63]
    talk = Talk(model.spec("nova"), [ToolSpec.of(name, "A tool.", having()) for name in ours])
    model.script(lambda body: say("", *map(call, model.tools())), say("Done."))

    asked, _ = talk.step("all"), talk.step()

    assert [each.name for each in asked.calls] == ours
    assert model.tools()[1] == "disk_use"
    assert all(name in model.conversation() for name in model.tools())


def test_a_tool_that_cannot_be_fitted_is_named_only_for_the_models_that_refuse_it():
    claude, nova = (LanguageModel.model_validate(CURRENT[name]) for name in ("claude-on-bedrock", "nova"))
    odata = ToolSpec.of("odata", "", having(**{"$filter": TEXT}))
    deep = ToolSpec("deep", "", '{"not":' * 2000 + "{}" + "}" * 2000)

    assert "names" in unfit(claude, odata) and not unfit(nova, odata)
    assert "nested too deeply" in unfit(nova, deep)
