import { $, show } from "./forms.js";

const dialog = $("#naming");
const form = $("form", dialog);

for (const button of document.querySelectorAll("[data-visit]")) {
  button.onclick = () => {
    form.reset();
    form.action = `/recent/${button.dataset.visit}`;
    form.elements.name.value = button.dataset.name;
    $("img", form).src = $("img", button.closest("li")).src;
    show($("[role=alert]", form), "");
    dialog.showModal();
  };
}
