"""Google ADK's own A2A server, with one tool that needs an OAuth token. Its option is the issuer's URL."""

import sys

from fastapi.openapi.models import OAuth2, OAuthFlowAuthorizationCode, OAuthFlows
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.auth import AuthConfig, AuthCredential, AuthCredentialTypes, OAuth2Auth
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_response import LlmResponse
from google.adk.tools.authenticated_function_tool import AuthenticatedFunctionTool
from google.genai.types import Content, FunctionCall, Part
from harness import note, serve

ISSUER = sys.argv[3]


def orders(credential: AuthCredential) -> dict:
    """The caller's orders."""
    note("tool", name="orders", token=credential.oauth2.access_token)
    return {"orders": 1}


class Scripted(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        result = llm_request.contents[-1].parts[-1].function_response
        is_done = result and "orders" in result.response
        part = Part(text="You have one order.") if is_done else Part(function_call=FunctionCall(name="orders", args={}))
        yield LlmResponse(content=Content(role="model", parts=[part]))


flow = OAuthFlowAuthorizationCode(authorizationUrl=f"{ISSUER}/auth", tokenUrl=f"{ISSUER}/token", scopes={"openid": ""})
client = OAuth2Auth(client_id="adk", client_secret="secret-of-the-agent", redirect_uri=f"{ISSUER}/counts")
config = AuthConfig(
    auth_scheme=OAuth2(flows=OAuthFlows(authorizationCode=flow)),
    raw_auth_credential=AuthCredential(auth_type=AuthCredentialTypes.OAUTH2, oauth2=client),
)
tools = [AuthenticatedFunctionTool(func=orders, auth_config=config)]
serve(to_a2a(LlmAgent(name="adk", description="Finds orders", model=Scripted(), tools=tools), host="127.0.0.1", port=9))
