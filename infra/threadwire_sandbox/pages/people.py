"""The people whom the chat page can act as, each with what sets them apart."""

from threadwire_sandbox.slack import DEVELOPER, ENGINEER, EXTERNAL, GUEST, LEAD

PEOPLE = {
    ENGINEER: "may approve",
    LEAD: "may approve",
    DEVELOPER: "not an approver",
    GUEST: "never approves",
    EXTERNAL: "another organisation",
}
