// The measure can be chosen in two places, which have to agree.
const form = document.querySelector("[data-mapping]");

function chooseMeasure(role) {
  for (const other of form.querySelectorAll(".column-rows select"))
    if (other !== role && ["time", "variant"].includes(other.value)) other.value = "outcome";
  role.value = "time";
  form.elements.time.value = role.name;
  form.elements.direction.value = role.closest("li").dataset.better;
  form.elements.unit.value = "";
  form.elements.unit.placeholder = "";
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "time" && target.value) chooseMeasure(form.elements[target.value]);
  else if (target.closest(".column-rows") && target.value === "time") chooseMeasure(target);
});
