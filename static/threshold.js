// Keeps each slider and its number in step, and selects the way that is being edited.
// It listens in the capturing phase, so that htmx sends the form as it then stands.
document.addEventListener("input", (event) => {
  const way = event.target.closest(".way");
  if (!way || event.target.type === "radio") return;
  way.querySelector("[type=radio]").checked = true;
  const [slider, number] = [way.querySelector("[type=range]"), way.querySelector("[type=number]")];
  if (event.target === slider) number.value = slider.value;
  if (event.target === number) slider.value = number.value;
}, true);
