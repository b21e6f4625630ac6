"""The models that hosted agents run on, through pydantic-ai's direct API.

`providers` is the way in. `bedrock`, `openai`, `anthropic` and `google` each open an `Endpoint`, and only they import a
provider's SDK. `request` turns a prompt into the library's messages, and `response` turns its events into a reply.
"""
