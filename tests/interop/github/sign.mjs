// Prints each of GitHub's example payloads with its event's name, signed with the secret in the first argument.
import { createRequire } from "node:module";
import { sign } from "@octokit/webhooks-methods";

for (const { name, examples } of createRequire(import.meta.url)("@octokit/webhooks-examples")) {
  for (const example of examples) {
    const body = JSON.stringify(example);
    console.log(JSON.stringify({ name, body, signature: await sign(process.argv[2], body) }));
  }
}
