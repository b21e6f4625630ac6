// Keeps a pane's elements equal to a list of messages, and touches only those that changed.

const template = document.querySelector("#message").content.firstElementChild;
const drawn = new WeakMap();
const scrolledBack = new WeakSet(); // the panes whose reader has left the end

// Any other pane stays at its end, also when it is resized, as the channel is when a thread opens beside it.
for (const scroll of document.querySelectorAll(".scroll")) {
  const pane = scroll.parentElement;
  let top = 0;
  scroll.addEventListener("scroll", () => {
    if (scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 20) scrolledBack.delete(pane);
    else if (scroll.scrollTop < top) scrolledBack.add(pane);
    top = scroll.scrollTop;
  });
  new ResizeObserver(() => scrolledBack.has(pane) || scrollToEnd(pane)).observe(scroll);
  scroll.addEventListener("load", () => scrolledBack.has(pane) || scrollToEnd(pane), { capture: true }); // a picture takes its room late
}

export function showMessages(pane, messages, person, repliesTo = () => null) {
  const list = pane.querySelector(".messages");
  const old = new Map([...list.children].map((article) => [article.dataset.ts, article]));
  const fresh = !messages.some((message) => old.has(message.ts));
  const hasNewNote = messages.some((message) => message.onlyFor && !old.has(message.ts));

  const articles = messages.map((message) => {
    const article = old.get(message.ts) ?? create(message);
    old.delete(message.ts);
    article.classList.toggle("mine", message.user === person.id);
    update(article, message, repliesTo(message));
    return article;
  });
  old.forEach((article) => article.remove());
  articles.forEach((article, index) => {
    // Moving an element that is in place would take the focus from its fields.
    if (list.children[index] !== article) list.insertBefore(article, list.children[index] ?? null);
  });
  if (!scrolledBack.has(pane) || fresh || hasNewNote) scrollToEnd(pane);
}

export function scrollToEnd(pane) {
  const scroll = pane.querySelector(".scroll");
  scrolledBack.delete(pane);
  scroll.scrollTop = scroll.scrollHeight;
}

function create(message) {
  const article = template.cloneNode(true);
  article.dataset.ts = message.ts;
  article.classList.toggle("top-level", !message.threadTs);
  article.classList.toggle("private", Boolean(message.onlyFor));
  article.querySelector("time").textContent = new Date(message.ts * 1000).toLocaleTimeString([], { timeStyle: "short" });
  return article;
}

function update(article, message, replies) {
  for (const kind of ["ours", "bot", "person"]) article.classList.toggle(kind, kind === message.kind);
  setText(article.querySelector(".avatar"), message.icon ?? "");
  article.classList.toggle("app-icon", message.icon === null);
  setText(article.querySelector("b"), message.author);
  setText(article.querySelector(".edited"), message.edited ? "(edited)" : "");
  article.querySelector(".more").hidden = !message.canAskAbout || message.channel.startsWith("D");
  article.classList.toggle("streaming", message.streaming);
  setText(article.querySelector(".reactions"), message.reactions.join(" "));
  if (drawn.get(article) !== message.html) {
    drawn.set(article, message.html);
    replaceChanged(article.querySelector(".body"), message.html);
  }
  if (replies) {
    const link = article.querySelector(".replies");
    link.href = replies.href;
    setText(link, ["Reply in thread", "1 reply"][replies.count] ?? `${replies.count} replies`);
    link.classList.toggle("none", !replies.count);
    article.classList.toggle("open", replies.open);
  }
}

// A screen reader reads a log's text again each time that it is set.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Writes Slack's date tokens, such as {date_short} and {time}, in the reader's time zone.
function localise(time) {
  const at = new Date(time.dataset.at * 1000);
  time.textContent = time.dataset.format.replace(/\{(\w+)\}/g, (_, token) =>
    token.startsWith("time") ? at.toLocaleTimeString([], { timeStyle: "short" }) : at.toLocaleDateString([], { dateStyle: "medium" }),
  );
}

// A button that was replaced between mouse-down and mouse-up would lose the click, and Stop sits in growing text.
function replaceChanged(body, html) {
  const next = document.createElement("template");
  next.innerHTML = html; // drawn by the sandbox, which escapes all text
  const unused = [...body.children];
  const wanted = [...next.content.children].map((child) => {
    const same = unused.findIndex((each) => drawn.get(each) === child.outerHTML);
    drawn.set(child, child.outerHTML);
    return same < 0 ? child : unused.splice(same, 1)[0];
  });
  const oldPlan = unused.find((child) => child.matches(".plan"));
  const newPlan = wanted.find((child) => child.matches(".plan"));
  const hadFocus = oldPlan?.contains(document.activeElement);
  if (oldPlan && newPlan) newPlan.open = oldPlan.open;
  unused.forEach((child) => child.remove());
  wanted.forEach((child, index) => {
    if (body.children[index] !== child) body.insertBefore(child, body.children[index] ?? null);
  });
  if (hadFocus) newPlan?.querySelector("summary").focus();
  body.querySelectorAll("time[data-at]").forEach(localise);
}
