// What every page has: forms that tell of a refusal in place, suggested names, and progress.
// Text from the server only ever goes into textContent and values, never into markup.

import { ask, cancel, follow } from "./requests.js";

export const $ = (selector, within = document) => within.querySelector(selector);

export function show(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

export function confirmed(question, action) {
  const dialog = $("#confirm");
  $("#question").textContent = question;
  $("[value=yes]", dialog).textContent = action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// Does a form's work, once at a time, and shows in the form why it failed.
export async function attempt(form, work) {
  if (form.ariaBusy) return;
  const alert = $("[role=alert]", form);
  form.ariaBusy = "true";
  show(alert, "");
  try {
    await work();
  } catch (error) {
    show(alert, error.message);
    alert.scrollIntoView({ block: "nearest" });
  } finally {
    form.ariaBusy = null;
  }
}

// Brings the marked parts up to date, and keeps the place on the page and the keyboard's focus.
async function refresh(address) {
  const text = await (await fetch(address)).text();
  const fresh = new DOMParser().parseFromString(text, "text/html");
  const focused = document.activeElement;
  const top = focused.getBoundingClientRect().top;
  for (const part of document.querySelectorAll("[data-swap]")) {
    const twin = fresh.getElementById(part.id);
    if (twin && !twin.isEqualNode(part) && !$("[data-task]", part)) part.replaceWith(twin);
  }
  const again = document.getElementById(focused.id);
  again?.focus({ preventScroll: true });
  if (again) scrollBy(0, again.getBoundingClientRect().top - top);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  attempt(form, async () => {
    const question = form.dataset.confirm;
    if (question && !(await confirmed(question, event.submitter.textContent))) return;
    const answer = await ask(form.action, new FormData(form, event.submitter));
    if ("stay" in form.dataset) await refresh(answer.location);
    else location.assign(answer.location);
  });
});

document.addEventListener("input", async ({ target }) => {
  if (target.list?.id !== "names") return;
  const typed = target.value;
  const names = await ask(`/names?${new URLSearchParams({ q: typed })}`).catch(() => []);
  if (target.value === typed) target.list.replaceChildren(...names.map((name) => new Option(name, name)));
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-close]")) target.closest("dialog").close();
  if (target.matches("[data-back]")) history.back();
});

for (const box of document.querySelectorAll("[data-task]")) {
  $("button", box).onclick = () => cancel(box.dataset.task);
  follow(box.dataset.task, (state) => {
    show($("span", box), state.status);
    $("progress", box).value = state.progress;
  }).then(() => location.reload());
}

// A page that the Back button brings out of memory could show someone who was removed since.
addEventListener("pagehide", (event) => event.persisted && document.body.replaceChildren());
addEventListener("pageshow", (event) => event.persisted && location.reload());
