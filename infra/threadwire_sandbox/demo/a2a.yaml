# An A2A agent in two channels and in direct messages. The sandbox fills in its URL.

apiVersion: threadwire/v1
kind: ChatConnection
metadata: {name: slack}
spec:
  platform: slack
  credentialsSecretRef: {name: slack}
  directMessages:
    defaultBindingRef: {name: payments}
---
apiVersion: threadwire/v1
kind: AgentBackend
metadata: {name: agent}
spec:
  dialect: a2a
  url: $AGENT_URL
---
apiVersion: threadwire/v1
kind: Binding
metadata: {name: payments}
spec:
  agent:
    backendRef: {name: agent}
  chat:
    channel: C0PAYMENTS
  feedback: {enabled: true}
  interactions:
    toolApprovals: true
    approverGroups: [S0APPROVERS]
---
apiVersion: threadwire/v1
kind: Binding
metadata: {name: alerts}
spec:
  agent:
    backendRef: {name: agent}
  chat:
    channel: C0ALERTS
    triggers:
      - type: mention
      - type: botMessage
        preset: alertmanager
        from: {id: B0ALERTS}
        thread: {cooldown: 1m}  # so that an alert which comes back is soon investigated again
      - type: alert
        source: alertmanager
        tokenSecretRef: {name: hook}
  interactions:
    toolApprovals: true
    approverGroups: [S0APPROVERS]
