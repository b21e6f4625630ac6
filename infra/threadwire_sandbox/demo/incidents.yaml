# The demo's A2A agent also serves each new channel whose name starts with "incident-", if an approver invites it.

apiVersion: threadwire/v1
kind: Binding
metadata: {name: incidents}
spec:
  agent:
    backendRef: {name: agent}
  chat:
    channels:
      names: ["incident-*"]
      addedBy: {groups: [S0APPROVERS]}
    recentMessages: 20
  interactions:
    toolApprovals: true
    approverGroups: [S0APPROVERS]
