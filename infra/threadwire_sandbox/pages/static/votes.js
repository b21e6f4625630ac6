// Marks and counts a thread's votes as Threadwire recorded them, so a refused vote shows nothing.

import { read } from "./server.js";

let asked = "";
let votes = [];

// A vote is answered with a private note, so the record is read again whenever the thread gains a message.
export async function showVotes(pane, { person, channel, thread }, messageCount) {
  const question = `${thread}/${messageCount}`;
  mark(pane, person);
  if (question === asked || !pane.querySelector(".vote")) return;
  asked = question;
  const found = await read("votes", { channel: channel.id, ts: thread });
  if (question !== asked) return;
  votes = found ?? [];
  mark(pane, { id: document.querySelector("#person").value });
}

function mark(pane, person) {
  for (const button of pane.querySelectorAll(".vote")) {
    const cast = votes.filter(({ answer, useful }) => button.value.endsWith(`:${answer}`) && useful === button.matches(".positive"));
    button.ariaLabel = button.textContent;
    button.ariaPressed = String(cast.some((vote) => vote.person === person.id));
    button.dataset.count = cast.length || "";
    button.title = cast.length === 1 ? "1 vote" : `${cast.length} votes`;
  }
}
