import { $, attempt, show } from "./forms.js";
import { ask, cancel, follow, pause } from "./requests.js";

const STATUSES = JSON.parse($("[data-statuses]").dataset.statuses);
const BLANKS = {
  connecting: ["Connecting", ""],
  absent: ["The recogniser is not running", "The picture comes back by itself once it has started."],
  paused: ["The robot is paused", "It recognises nobody until you resume it."],
  blind: ["No frames are coming", ""],
  unreachable: ["No connection", ""],
};
const screen = $("#screen");
const picture = $("img", screen);
const dialog = $("#naming");
const form = $("form", dialog);
const shown = new Map(); // by a face's id: its newest data, its box and its row
let state = "connecting";

function say(text, failed) {
  $("#said").className = `message ${failed ? "bad" : "good"}`;
  show($("#said"), text);
}

function askForName(face) {
  const canvas = $("canvas", form);
  const { naturalWidth: across, naturalHeight: down } = picture;
  const [left, top, width, height] = face.box.map((share, i) => share * (i % 2 ? down : across));
  const side = Math.max(width, height);
  const corner = [left + (width - side) / 2, top + (height - side) / 2];
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, ...corner, side, side, 0, 0, canvas.width, canvas.height);
  form.reset();
  form.elements.face.value = face.id;
  form.elements.name.value = face.name;
  show($("[role=alert]", form), "");
  say("");
  dialog.showModal();
}

// A face keeps its elements while it is in view, so that a tap or the keyboard's focus is not lost.
function showFaces(faces) {
  for (const [id, { box, row }] of shown) {
    if (faces.some((face) => face.id === id)) continue;
    box.remove();
    row.remove();
    shown.delete(id);
  }
  for (const face of faces) {
    if (!shown.has(face.id)) {
      const box = screen.appendChild(document.createElement("button"));
      const row = $("#faces").appendChild($("#face").content.firstElementChild.cloneNode(true));
      box.onclick = $("button", row).onclick = () => askForName(shown.get(face.id).face);
      shown.set(face.id, { box, row });
    }
    const { box, row } = Object.assign(shown.get(face.id), { face });
    const [left, top, width, height] = face.box.map((share) => `${100 * share}%`);
    Object.assign(box.style, { left, top, width, height });
    box.ariaLabel = `Face: ${face.name || STATUSES[face.status]}`;
    show($("b", row), face.name);
    show($(".tag", row), STATUSES[face.status]);
    $(".tag", row).className = `tag ${face.status}`;
    show($("small", row), face.reason);
  }
  $("#nobody").hidden = faces.length > 0;
}

async function showView(view) {
  state = view.state;
  const watching = state === "watching";
  if (watching && view.picture) {
    picture.src = view.picture;
    await picture.decode();
    screen.style.setProperty("--shape", picture.naturalWidth / picture.naturalHeight);
    showFaces(view.faces);
  } else if (!watching) {
    picture.removeAttribute("src");
    showFaces([]);
  }
  const [title, text] = BLANKS[state] ?? BLANKS.connecting;
  screen.hidden = !picture.src;
  $("#blank").hidden = !screen.hidden;
  show($("#blank h2"), title);
  show($("#blank p"), text || view.trouble);
  show($("#trouble"), watching ? view.trouble : "");
  $("#in-view").hidden = screen.hidden;
  const rate = watching && Math.round(view.rate);
  show($("#state"), rate ? `${rate} frames a second` : "What the robot sees");
  const action = { watching: "Pause", blind: "Pause", paused: "Resume" }[state];
  show($("#pause"), action ? `${action} the robot` : "");
  $("#pause").classList.toggle("primary", state === "paused");
}

async function watch() {
  for (let after = 0; ; ) {
    // A hidden page gets no animation frames, so it asks for no pictures.
    await new Promise(requestAnimationFrame);
    try {
      const view = await ask(`/live/view/${after}`);
      after = view.number;
      await showView(view);
    } catch (error) {
      await showView({ state: "unreachable", trouble: error.message });
      await pause(1000);
    }
  }
}

async function guide(task) {
  const turn = $("#turn");
  const tell = ({ status, progress }) => {
    show($("b", turn), status);
    $("progress", turn).value = progress;
  };
  tell({ status: "starting", progress: 0 });
  $("button", turn).onclick = () => cancel(task);
  turn.hidden = false;
  $("button", turn).focus();
  const outcome = await follow(task, tell);
  turn.hidden = true;
  say(outcome.status, outcome.failed);
}

form.onsubmit = (event) => {
  event.preventDefault();
  attempt(form, async () => {
    const answer = await ask("/live/name", new FormData(form, event.submitter));
    dialog.close();
    if (answer.task) guide(answer.task);
    else say(answer.status);
  });
};

$("#pause").onclick = async ({ target }) => {
  target.ariaBusy = "true";
  say("");
  await ask("/live/pause", { paused: state !== "paused" }).catch((error) => say(error.message, true));
  target.ariaBusy = null;
};

watch();
