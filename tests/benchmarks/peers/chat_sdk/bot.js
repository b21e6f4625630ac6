// Vercel's Chat SDK streaming an agent's answer, behind a bare HTTP server on the socket that it is handed.
// Its state is in memory. A deployment needs Redis or Postgres for that, and pays a round trip for each use.
import { randomUUID } from "node:crypto";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";

import { createSlackAdapter } from "@chat-adapter/slack";
import { createMemoryState } from "@chat-adapter/state-memory";
import { Chat } from "chat";

const { AGENT_URL, BOT_TOKEN, BOT_USER, SLACK_API, TUNED } = process.env;

// Post the first text at once and edit when the answer is whole: the soonest text, and the fewest calls to Slack.
const tuned = {
  adapter: { nativeStreaming: false, botUserId: BOT_USER },
  chat: { fallbackStreamingPlaceholderText: null, streamingUpdateIntervalMs: 30_000 },
};
const settings = TUNED ? tuned : {};

const bot = new Chat({
  userName: "bot",
  adapters: { slack: createSlackAdapter({ botToken: BOT_TOKEN, apiUrl: SLACK_API, ...settings.adapter }) },
  state: createMemoryState(),
  ...settings.chat,
});
bot.onNewMention((thread, message) => thread.post(agentText(message.text)));

async function* agentText(text) {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendStreamingMessage", params: { message } });
  const headers = { "Content-Type": "application/json", "A2A-Version": "1.0" };
  const input = await new Promise((resolve, reject) =>
    request(AGENT_URL, { method: "POST", headers }, resolve).on("error", reject).end(body),
  );
  for await (const line of createInterface({ input })) {
    const parts = line.startsWith("data:") && JSON.parse(line.slice(5)).result.artifactUpdate?.artifact.parts;
    for (const part of parts || []) yield part.text;
  }
}

createServer(async (incoming, outgoing) => {
  const options = { method: "POST", headers: incoming.headers, body: await buffer(incoming) };
  const response = await bot.webhooks.slack(new Request("http://127.0.0.1/", options), { waitUntil() {} });
  outgoing.writeHead(response.status).end(await response.text());
}).listen({ fd: Number(process.argv[2]) }, () => console.log("started"));

process.stdin.on("end", () => process.exit()).resume();
