# An agent that Threadwire runs itself. Its model and its tools are scripts, at the URL that the sandbox fills in.

apiVersion: threadwire/v1
kind: Binding
metadata: {name: orders}
spec:
  agent:
    agentRef: {name: order-desk}
  chat:
    channel: C0ORDERS
    displayName: Order desk
    icon: ":package:"
  feedback: {enabled: true}
  interactions:
    toolApprovals: true
    approverGroups: [S0APPROVERS]
---
# The same agent as a second one in #payments, where "orders" calls it.
apiVersion: threadwire/v1
kind: Binding
metadata: {name: payments-orders}
spec:
  agent:
    agentRef: {name: order-desk}
  chat:
    channel: C0PAYMENTS
    handle: orders
    displayName: Order desk
    icon: ":package:"
  interactions:
    toolApprovals: true
    approverGroups: [S0APPROVERS]
---
apiVersion: threadwire/v1
kind: Agent
metadata: {name: order-desk}
spec:
  model: {provider: openai, url: $DEMO_URL/v1, name: scripted, price: {input: 3, output: 15}}
  identity: You help the support team with customers' orders.
  guidance: Look an order up with @get-order before you say anything about it. Give money back with @refund-order.
  knowledge: {runbooks: runbooks}
---
apiVersion: threadwire/v1
kind: Tool
metadata: {name: get-order}
spec:
  description: Read an order's state, carrier and total.
  readOnly: true
  inputSchema:
    type: object
    properties: {id: {type: string, description: The order's number}}
    required: [id]
  http: {url: "$DEMO_URL/orders/{id}"}
---
apiVersion: threadwire/v1
kind: Tool
metadata: {name: refund-order}
spec:
  description: Pay an order back to the card that it was paid with. This cannot be undone.
  inputSchema:
    type: object
    properties:
      id: {type: string, description: The order's number}
      reason: {type: string, description: What the customer is told}
    required: [id, reason]
  http: {method: POST, url: "$DEMO_URL/orders/{id}/refund"}
