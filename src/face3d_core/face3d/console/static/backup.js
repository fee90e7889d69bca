import { $, attempt, confirmed } from "./forms.js";
import { upload } from "./requests.js";

const form = $("#restore");
const bar = $("progress", form);
const MOST_NAMED = 10;

function question(names) {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return `This would erase ${names.slice(0, MOST_NAMED).join(", ")}${more}, whom the backup lacks.`;
}

async function restore(file) {
  if (file.size > form.dataset.most) throw new Error(form.dataset.tooLarge);
  // The file is sent again after the question, so that the robot need not keep it meanwhile.
  for (let agreed = ""; ; ) {
    const answer = await upload(`/backup/file?agreed=${agreed}`, file, (sent) => (bar.value = sent));
    if (answer.location) return location.assign(answer.location);
    if (!(await confirmed(question(answer.drops), "Restore anyway"))) return;
    agreed = answer.revision;
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  attempt(form, () => {
    bar.hidden = false;
    return restore(form.elements.file.files[0]).finally(() => (bar.hidden = true));
  });
};
