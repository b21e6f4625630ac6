// The chat page. What is open lives in the address, as #channel/thread, so a reload keeps it.

import { Composer, submitOnEnter } from "./composer.js";
import { scrollToEnd, showMessages } from "./messages.js";
import { act, follow, report } from "./server.js";
import { showVotes } from "./votes.js";

const $ = (selector) => document.querySelector(selector);
const channelPane = $("#channel");
const threadPane = $("#thread");
const channelBox = new Composer(channelPane, { send: sendToChannel, editLatest: () => editLatest(channelPane) });
const threadBox = new Composer(threadPane, { send: sendToThread, editLatest: () => editLatest(threadPane) });
const changes = new EventTarget();

let workspace = null;
let messages = new Map();
let starting = null; // while a message is on its way: the promise of its thread's ts

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function where() {
  const [id, thread] = location.hash.slice(1).split("/");
  const person = workspace.people.find((each) => each.id === $("#person").value);
  const direct = { id: person.direct, name: workspace.bot, direct: true, prompts: workspace.directPrompts, schedules: [] };
  const channel = id.startsWith("D") ? direct : (workspace.channels.find((each) => each.id === id) ?? workspace.channels[0] ?? direct);
  return { person, channel, thread: messages.get(thread)?.channel === channel.id ? thread : null };
}

const mentionIn = (channel) => (channel.direct ? "" : `@${workspace.bot} `);
const focusComposer = () => (where().thread ? threadBox : channelBox).focus();
const actHere = (what, fields, { person, channel } = where()) => act(what, { user: person.id, channel: channel.id, ...fields });

// Drawing

function drawWorkspace() {
  const chosen = sessionStorage.getItem("person");
  const people = workspace.people.map(({ id, name, note }) => new Option(`${name} (${note})`, id, false, id === chosen));
  $("#person").replaceChildren(...people);
  $("#channels").replaceChildren(...workspace.channels.map(({ id, name }) => element("a", { href: `#${id}` }, `# ${name}`)));
  $("#new-channel").hidden = !workspace.hasPatterns;
  $("#direct").replaceChildren(element("a", { href: "#D" }, workspace.bot));
  const links = (ofThread) => workspace.reports.filter((each) => each.ofThread === ofThread).map(({ path, title }) => element("a", { href: path }, title));
  $("#reports").replaceChildren(...links(false));
  $("#thread-reports").replaceChildren(...links(true));
}

function draw() {
  const here = where();
  const { person, channel, thread } = here;
  const focused = document.activeElement;
  drawSurroundings(here);
  channelBox.show(`${person.id}/${channel.id}`, mentionIn(channel));
  threadBox.show(`${person.id}/${channel.id}/${thread}`);

  const inChannel = [...messages.values()].filter((each) => each.channel === channel.id).sort((a, b) => a.ts.localeCompare(b.ts));
  const visible = inChannel.filter((each) => [null, person.id].includes(each.onlyFor));
  const threads = Map.groupBy(visible, (each) => each.threadTs);
  showMessages(channelPane, threads.get(null) ?? [], person, ({ ts }) => ({
    href: `#${channel.id}/${ts}`,
    count: threads.get(ts)?.filter((each) => !each.onlyFor).length ?? 0,
    open: ts === thread,
  }));
  threadPane.hidden = !thread;
  showMessages(threadPane, thread ? threadWithRefusals(visible, here) : [], person);
  showVotes(threadPane, here, inChannel.length);
  // What had the focus may have gone, as Approve does once it is decided.
  if (focused !== document.body && [document.body, focused].includes(document.activeElement) && !focused.checkVisibility()) focusComposer();
}

// A private answer to a message can be in the channel, which a narrow window hides while the thread is open.
function threadWithRefusals(visible, { person, thread }) {
  let latest = null; // the thread that the person last wrote in
  return visible.filter(({ ts, threadTs, user, onlyFor }) => {
    if (user === person.id) latest = threadTs ?? ts;
    return [ts, threadTs].includes(thread) || (onlyFor && !threadTs && latest === thread);
  });
}

function drawSurroundings({ channel, thread }) {
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${channel.direct ? "D" : channel.id}` ? "page" : null;
  }
  for (const link of document.querySelectorAll("#reports a, #thread-reports a")) {
    link.search = new URLSearchParams({ channel: channel.id, ts: thread ?? "" });
  }
  channelPane.querySelector("h2").textContent = channel.direct ? channel.name : `# ${channel.name}`;
  threadPane.querySelector("h2 small").textContent = channel.direct ? "" : `# ${channel.name}`;
  $("#welcome").textContent = welcome(channel);
  $("#alerts").hidden = !channel.alerts;
  $("#prompts").hidden = !channel.prompts.length;
  if ($("#prompts").dataset.channel === JSON.stringify(channel)) return;
  $("#prompts").dataset.channel = JSON.stringify(channel);
  $("#schedules").replaceChildren(
    ...channel.schedules.map(({ id, name, when }) =>
      element("p", {}, element("span", {}, "Schedule ", element("b", {}, name), `: ${when}`), element("button", { value: id, ariaLabel: `Run now: ${name}` }, "Run now")),
    ),
  );
  $("#prompts").replaceChildren(
    ...channel.prompts.map(({ text, shows }) => element("button", { value: text, title: text }, element("b", {}, text), element("span", {}, shows))),
  );
}

function welcome(channel) {
  if (channel.alerts) return "Fire the sample alert, and the agent investigates it in its thread. A repeat or a resolve adds a note there. If it fires anew after its cooldown (a minute, in the demo), the agent is told what it found before.";
  if (channel.schedules.length) return "A schedule posts here at its time, and the agent answers in its thread. Run one now to see it.";
  const ask = channel.direct ? "Write to the agent." : `Mention @${workspace.bot} to ask the agent.`;
  return `${ask} Its answer streams into a thread.${channel.prompts.length ? " Choose an example below to start." : ""}`;
}

// Acting

async function drawnUntil(isThere) {
  while (!isThere()) await new Promise((resolve) => changes.addEventListener("drawn", resolve, { once: true }));
}

// Does something that names a thread, and opens that thread unless the person has gone elsewhere. Returns its ts.
async function actAndOpen(what, fields) {
  const { person, channel } = where();
  scrollToEnd(channelPane);
  const { thread } = (await actHere(what, fields)) ?? {};
  if (!thread) return null;
  await drawnUntil(() => messages.has(thread));
  if (where().channel.id === channel.id && where().person.id === person.id) {
    location.hash = `${channel.id}/${thread}`;
    draw();
    threadBox.focus();
  }
  return thread;
}

// Whatever is typed or sent before the new thread has opened was meant for that thread.
async function sendToChannel(draft) {
  const here = where();
  channelBox.write("");
  if (starting) {
    const thread = await starting;
    if (thread && (await actHere("messages", { ...draft, thread_ts: thread }, here))) return;
    return giveBack(channelBox, draft, here);
  }
  starting = actAndOpen("messages", draft);
  const thread = await starting;
  starting = null;
  if (!thread) return giveBack(channelBox, draft, here);
  if (where().thread !== thread) return;
  threadBox.write(channelBox.field.value);
  threadBox.attachments.add(channelBox.attachments.take());
  channelBox.write();
}

async function sendToThread(draft) {
  const here = where();
  threadBox.write("");
  scrollToEnd(threadPane);
  if (!(await actHere("messages", { ...draft, thread_ts: here.thread }))) giveBack(threadBox, draft, here);
}

function giveBack(box, { text, files }, { person, channel }) {
  if (where().channel.id !== channel.id || where().person.id !== person.id) return;
  box.write([text, box.field.value].filter(Boolean).join("\n"));
  box.attachments.add(files);
}

async function sendExample(button) {
  const { channel } = where();
  const { text, file } = channel.prompts.find((each) => each.text === button.value);
  const files = file ? [new File([await (await fetch(`/static/${file}`)).blob()], file)] : [];
  await actAndOpen("messages", { text: mentionIn(channel) + text, files });
}

function press(form, button) {
  const choices = {};
  for (const [name, value] of new FormData(form)) if (value) (choices[name] ??= []).push(value);
  actHere("presses", { ts: form.closest("article").dataset.ts, action_id: button.dataset.action, value: button.value, choices });
  if (!button.matches(".vote")) focusComposer();
}

function editLatest(pane) {
  const article = [...pane.querySelectorAll("article.mine")].at(-1);
  if (article) startEditing(article);
}

function startEditing(article) {
  stopEditing();
  const form = $("#editor").content.firstElementChild.cloneNode(true);
  const field = form.querySelector("textarea");
  field.value = messages.get(article.dataset.ts).typed;
  submitOnEnter(field);
  article.querySelector(".body").after(form);
  field.focus();
}

function stopEditing() {
  const form = $(".chat .editor");
  const composer = form?.closest("section").querySelector(".composer textarea");
  form?.remove();
  return composer;
}

async function saveEdit(form) {
  const fields = { ts: form.closest("article").dataset.ts, text: form.querySelector("textarea").value };
  if (await actHere("edits", fields)) stopEditing()?.focus();
}

async function makeChannel(field) {
  const { channel } = (await actHere("channels", { name: field.value.trim() })) ?? {};
  if (!channel) return;
  field.value = "";
  await drawnUntil(() => workspace.channels.some(({ id }) => id === channel));
  location.hash = channel;
  draw();
  channelBox.focus();
}

function closeThread() {
  location.hash = where().channel.id;
  draw();
  channelBox.focus();
}

function closeTrouble() {
  report("");
  focusComposer();
}

// Listening

const BUTTONS = {
  "#prompts button": sendExample,
  "#schedules button": (button) => actAndOpen("runs", { schedule: button.value }),
  "#alerts button": (button) => actAndOpen("alerts", { step: button.value }),
  "#close": closeThread,
  "#trouble button": closeTrouble,
  ".shortcut": (button) => actAndOpen("shortcuts", { ts: button.closest("article").dataset.ts }),
  ".edit": (button) => startEditing(button.closest("article")),
  ".cancel": () => stopEditing().focus(),
  ".delete": (button) => actHere("deletions", { ts: button.closest("article").dataset.ts }),
};

// The first click of a double-click can change the layout, so the second is dropped wherever it lands.
let firstClickActed = false;
for (const type of ["mousedown", "click"]) {
  const dropSecond = (event) => {
    if (event.detail < 2) firstClickActed = Boolean(event.target.closest("button, a"));
    else if (firstClickActed) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener(type, dropSecond, { capture: true });
}

addEventListener("click", async (event) => {
  const link = event.target.closest('.chat a[href^="#"]');
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    location.hash = link.hash;
    draw();
    return focusComposer();
  }
  const button = event.target.closest("button");
  const handle = Object.entries(BUTTONS).find(([selector]) => button?.matches(selector))?.[1];
  if (!handle || button.ariaBusy) return;
  button.ariaBusy = "true";
  await handle(button);
  button.ariaBusy = null;
});

addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.matches(".editor")) saveEdit(event.target);
  else if (event.target.matches("#new-channel")) makeChannel(event.target.elements[0]);
  else if (event.target.matches(".body") && event.submitter) press(event.target, event.submitter);
});

addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing || !workspace) return;
  if (!$("#trouble").hidden) closeTrouble();
  else if ($(".chat .editor")) stopEditing().focus();
  else if (where().thread) closeThread();
});

$("#person").addEventListener("change", (event) => {
  sessionStorage.setItem("person", event.target.value);
  stopEditing();
  draw();
});
addEventListener("hashchange", () => workspace && draw());

follow((changed) => {
  for (const message of changed.changed) messages.set(message.ts, message);
  messages = new Map(changed.present.map((ts) => [ts, messages.get(ts)]));
  const first = !workspace;
  if (JSON.stringify(changed.workspace) !== JSON.stringify(workspace)) {
    workspace = changed.workspace;
    drawWorkspace();
  }
  draw();
  if (first) focusComposer();
  changes.dispatchEvent(new Event("drawn"));
});
