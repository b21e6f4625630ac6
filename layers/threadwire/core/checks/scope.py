"""The rest of the config, as one resource's checks see it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from threadwire.core.config.faults import Problem, suggestion
from threadwire.core.config.resource import Resource

# Past this many names, finding the nearest for each of many broken references would take seconds.
_SUGGESTED_AMONG = 100


@dataclass(frozen=True)
class Scope:
    # By kind and id. None stands for a resource that has faults of its own, so that they are not reported twice.
    declared: Mapping[str, Mapping[str, Resource | None]]
    in_vpc: bool
    whole: bool  # false if a file could not be read, so that what seems to be missing may be there

    def find(self, kind: str, id: str) -> Resource | None:
        return self.declared.get(kind, {}).get(id)

    def missing(self, field: str, kind: str, id: str) -> Iterator[Problem]:
        ids = self.declared.get(kind, {})
        if id not in ids and self.whole:
            near = suggestion(id, ids) if len(ids) <= _SUGGESTED_AMONG else ""
            yield field, f"there is no {kind} {id}.{near or ' Add it, or correct the name and namespace.'}"

    def reference(self, field: str, kind: str, id: str, namespace: str) -> Iterator[Problem]:
        """What is wrong with a reference from `namespace` to the resource `id`."""
        yield from self.missing(field, kind, id)
        target = self.find(kind, id)
        if target and not target.admits(namespace):
            yield field, f"{kind} {id} is in another namespace. Add {namespace} to its spec.allowedNamespaces."

    def cleartext(self, field: str, url: str) -> Iterator[Problem]:
        """What is wrong with sending credentials to `url`."""
        parts = urlsplit(url)
        try:
            loopback = ip_address(parts.hostname or "").is_loopback
        except ValueError:
            loopback = parts.hostname == "localhost"
        if parts.scheme == "http" and not loopback and not self.in_vpc:
            fix = "Use https, or set vpc in cdk.json if that host is on your private network."
            yield field, f"credentials would go to {parts.hostname} over plain http. {fix}"
