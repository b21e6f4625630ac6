# What `cdk deploy` reads. Change the agent's URL and the channel, then run `threadwire check`.
# Every field is in docs/reference/configuration.md.

apiVersion: threadwire/v1
kind: ChatConnection
metadata: {name: slack}
spec:
  platform: slack
  # In Secrets Manager: <stack>/default/slack/botToken and <stack>/default/slack/signingSecret
  credentialsSecretRef: {name: slack}
---
apiVersion: threadwire/v1
kind: AgentBackend
metadata: {name: sre}
spec:
  dialect: a2a
  url: https://agents.example.com/sre   # the agent's JSON-RPC endpoint
---
apiVersion: threadwire/v1
kind: Binding
metadata: {name: payments}
spec:
  agent:
    backendRef: {name: sre}
  chat:
    channel: C0123456789   # the channel's id, not its name
    # To have alerts investigated too, name the bot that posts them:
    # triggers:
    #   - type: mention
    #   - {type: botMessage, preset: alertmanager, from: {id: B0123456789}}
