// oidc-provider on an inherited socket: `node server.mjs FD URL`. It ends when its input closes.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [fd, issuer] = process.argv.slice(2);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(issuer, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["cookies-of-the-test"] },
  scopes: ["openid", "offline_access", "read", "write"],
  clients: [
    { client_id: "orders", client_secret: "orders-secret", grant_types: [], response_types: [], redirect_uris: [] },
    { client_id: "adk", client_secret: "secret-of-the-agent", redirect_uris: [`${issuer}/counts`] },
  ],
  rotateRefreshToken: true,
  features: {
    registration: { enabled: true },
    introspection: { enabled: true, allowedPolicy: () => true },
    revocation: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: () => ({ scope: "read write", accessTokenFormat: "opaque", accessTokenTTL: 3600 }),
    },
  },
});

const counts = { refreshes: 0, revocations: 0 };
provider.on("grant.success", ({ oidc }) => (counts.refreshes += oidc.params.grant_type === "refresh_token"));
provider.on("grant.revoked", () => (counts.revocations += 1));

const serve = provider.callback();
createServer((request, response) =>
  request.url.startsWith("/counts") ? response.end(JSON.stringify(counts)) : serve(request, response),
).listen({ fd: Number(fd) });
process.stdin.on("end", () => process.exit()).resume();
