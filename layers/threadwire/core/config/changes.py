"""How two configs differ, field by field, whatever their files' layout and comments."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

# A resource, as in `Binding default/payments`, and then the keys down to a field. A list counts as one value.
Address = tuple[str, ...]
Tree = dict[str, Any]


class Change(NamedTuple):
    address: Address
    before: Any  # None where there is no value
    after: Any

    @property
    def label(self) -> str:
        return label(self.address)


def label(address: Iterable[str]) -> str:
    resource, *keys = address
    return f"{resource}: {'.'.join(keys)}" if keys else resource


def tree_of(text: str) -> Tree:
    """The resources in a `Config.dumps()`. It uses no model, so it also reads what another release wrote."""
    contents = json.loads(text)
    kinds = contents["resources"].items()
    tree = {f"{kind} {id}": json.loads(written) for kind, resources in kinds for id, written in resources.items()}
    return tree | {f"Runbooks of {id}": digest(index) for id, index in contents.get("runbooks", {}).items()}


def changes(before: Tree, after: Tree, above: Address = ()) -> Iterator[Change]:
    for key in sorted(before.keys() | after.keys()):
        old, new = before.get(key), after.get(key)
        if above and isinstance(old, dict | None) and isinstance(new, dict | None) and (old or new):
            yield from changes(old or {}, new or {}, (*above, key))
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from changes(old, new, (*above, key))
        elif old != new:
            yield Change((*above, key), old, new)


def lost_by_deploy(deployed: Tree, applied: Tree, next_deploy: Tree) -> list[str]:
    """The fields that were applied since the last deploy, and that the next one does not have."""
    lost = []
    for change in changes(deployed, applied):
        kept = _at(next_deploy, change.address)
        if isinstance(kept, dict) and isinstance(change.after, dict):  # a new resource, which may have gained fields
            inside = changes(change.after, kept, change.address)
            lost += [each.label for each in inside if each.before is not None]
        elif kept != change.after:
            lost.append(change.label)
    return lost


def replaced_by(found: Iterable[Change]) -> dict[str, str]:
    """What to remember of a deploy's changes, for `undone`."""
    return {json.dumps(change.address): digest(change.before) for change in found}


def undone(replaced: Mapping[str, str], live: Tree, wanted: Tree) -> list[str]:
    """The fields that `wanted` would put back as they were before a deploy changed them."""
    found = []
    for written, old in replaced.items():
        address = tuple(json.loads(written))
        if digest(_at(wanted, address)) == old != digest(_at(live, address)):
            found.append(label(address))
    return found


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _at(tree: Any, address: Address) -> Any:
    for key in address:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree
