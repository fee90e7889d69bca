import { $, attempt, show } from "./forms.js";
import { ask, follow, upload } from "./requests.js";

const form = $("#add");
const results = $("#results");
const SENDING = 0.2; // of a person's progress
let files = [];

function choose(chosen) {
  files = chosen;
  const names = files.slice(0, 3).map((file) => file.name);
  const more = files.length > names.length ? ` and ${files.length - names.length} more` : "";
  show($("#chosen"), names.join(", ") + more);
  $("#clear").hidden = !files.length;
}

function arrange() {
  const each = form.elements.whose.value === "each";
  for (const part of form.querySelectorAll("[data-one]")) part.hidden = each;
  $("[data-each]").hidden = !each;
  form.elements.name.disabled = form.elements.spoken.disabled = each;
}

function newRow(name) {
  const row = $("#row").content.firstElementChild.cloneNode(true);
  $("a", row).textContent = name;
  $(".rows", results).append(row);
  return row;
}

function advance(row, status, progress) {
  show($(".status", row), status);
  $("progress", row).value = progress;
}

function finish(row, { failed, status, notes = [], person }) {
  row.className = failed ? "failed" : "added";
  show($(".status", row), failed ? `Left out. ${status}` : status);
  $("progress", row).remove();
  for (const note of notes) $(".notes", row).appendChild(document.createElement("li")).append(note);
  if (person) {
    $("a", row).href = `/people/${person}`;
    Object.assign($("img", row), { src: `/people/${person}/picture`, hidden: false });
  }
}

async function enrol(row, fields, theirs) {
  const body = new FormData();
  for (const file of theirs) body.append("file", file);
  try {
    const { task } = await upload(`/add?${new URLSearchParams(fields)}`, body, (sent) =>
      advance(row, "Uploading", SENDING * sent),
    );
    return await follow(task, (state) =>
      advance(row, state.status, SENDING + (1 - SENDING) * state.progress),
    );
  } catch (error) {
    return { failed: true, status: error.message };
  }
}

async function addAll() {
  const fields = Object.fromEntries(new FormData(form));
  const sent = files;
  const listing = JSON.stringify(sent.map((file) => [file.name, file.size]));
  const { rows } = await ask("/add/plan", { ...fields, files: listing });
  const heading = $("h2", results);
  heading.textContent = "Adding… Keep this page open.";
  $(".rows", results).replaceChildren();
  results.hidden = false;
  heading.focus();
  let added = 0;
  for (const [plan, row] of rows.map((plan) => [plan, newRow(plan.name)])) {
    const outcome = plan.error
      ? { failed: true, status: plan.error }
      : await enrol(row, { ...fields, name: plan.name }, plan.files.map((number) => sent[number]));
    finish(row, outcome);
    added += !outcome.failed;
  }
  heading.textContent = `${added} added` + (added < rows.length ? `, ${rows.length - added} left out` : "");
  // After a refusal the choice stays, to be tried under another name. Force never outlasts its use.
  form.elements.force.checked = false;
  if (added) {
    for (const field of ["name", "spoken", "expires"]) form.elements[field].value = "";
    choose(files.filter((file) => !sent.includes(file)));
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  attempt(form, addAll);
};
form.onchange = ({ target }) => {
  if (target.type !== "file") return arrange();
  choose([...files, ...target.files]); // a phone's camera gives one at a time
  target.value = "";
};
$("#clear").onclick = () => choose([]);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  choose([...files, ...event.dataTransfer.files]);
};
onbeforeunload = (event) => void (form.ariaBusy && event.preventDefault());
arrange();
choose([]);
