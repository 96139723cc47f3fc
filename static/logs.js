// "All on this page", and the count of ticks on the button.
for (const form of document.querySelectorAll(".ticking")) {
  const all = form.querySelector("[data-ticks-all]");
  const boxes = [...form.querySelectorAll("[name=trace]:enabled")];
  const count = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    all.checked = ticked > 0 && ticked === boxes.length;
    form.querySelector("[data-ticked]").textContent = `(${ticked})`;
    form.querySelector(".primary").disabled = ticked === 0;
  };
  form.addEventListener("change", ({ target }) => {
    if (target === all) for (const box of boxes) box.checked = all.checked;
    count();
  });
  addEventListener("pageshow", count);
  count();
}
