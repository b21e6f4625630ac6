"""Account linking on the MCP library's OAuth client, with KMS for the tokens and Slack for who a browser is."""
