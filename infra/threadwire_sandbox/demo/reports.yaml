# A channel in which the demo's A2A agent reports on a schedule.

apiVersion: threadwire/v1
kind: Binding
metadata: {name: reports}
spec:
  agent:
    backendRef: {name: agent}
  chat:
    channel: C0REPORTS
    triggers:
      - type: mention
      - type: schedule
        name: morning
        cron: "0 9 * * 1-5"
        promptTemplate: Report on the night.
