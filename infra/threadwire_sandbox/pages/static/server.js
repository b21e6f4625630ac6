// Talking to the sandbox, and saying so when that fails.

const trouble = document.querySelector("#trouble");

export function report(sentence) {
  trouble.querySelector("span").textContent = sentence;
  trouble.hidden = !sentence;
}

// Returns the sandbox's answer, or null if it did not take the action.
export async function act(what, { files = [], ...fields }) {
  const ids = [];
  for (const file of files) {
    const uploaded = await post(`files?${new URLSearchParams({ user: fields.user, name: file.name })}`, file);
    if (!uploaded) return null;
    ids.push(uploaded.id);
  }
  return post(what, JSON.stringify({ ...fields, files: ids }));
}

async function post(path, body) {
  const response = await fetch(`/sandbox/chat/${path}`, { method: "POST", body }).catch(() => null);
  report(response?.ok ? "" : ((await response?.text()) ?? "The sandbox does not answer."));
  return response?.ok ? response.json() : null;
}

export function read(what, query) {
  return fetch(`/sandbox/chat/${what}?${new URLSearchParams(query)}`)
    .then((response) => response.json())
    .catch(() => null);
}

// Calls `apply` with each set of changes, for as long as the page is open.
export async function follow(apply) {
  let query = {};
  let lost = false;
  for (;;) {
    const changes = await read("changes", query);
    if (!changes !== lost) report(changes ? "" : "The sandbox has stopped. This page carries on when it is back.");
    lost = !changes;
    query = lost ? {} : { run: changes.run, since: changes.revision };
    if (lost) await new Promise((resolve) => setTimeout(resolve, 1000));
    else apply(changes);
  }
}
