# Investigates each CloudWatch alarm of the account that it is deployed in, and answers questions in the thread.
# Copy both files into your config folder, set the channel below, and run `cdk deploy`. See docs/guides/hosted-agents.md.

apiVersion: threadwire/v1
kind: ChatConnection
metadata: {name: slack}
spec:
  platform: slack
  credentialsSecretRef: {name: slack}
---
apiVersion: threadwire/v1
kind: Binding
metadata: {name: alarms}
spec:
  agent:
    agentRef: {name: investigator}
  chat:
    channel: C0123456789   # the channel's id, not its name
    triggers:
      - type: mention
      - type: alert
        source: cloudwatch
        # alarms: {names: ["payments-*"]}   # every alarm, unless some are named
  # escalation: {groups: [S0123456789]}     # pinged when a thread outgrows the agent
