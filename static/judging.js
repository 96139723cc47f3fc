// A job's card asks the server for news every second. While none comes, the card must not go on saying "Running".
const reachable = (is) => {
  document.querySelector("#job").hidden = !is;
  document.querySelector("#unreachable").hidden = is;
};

document.addEventListener("htmx:error", () => reachable(false));
document.addEventListener("htmx:before:response", (event) => {
  const { status } = event.detail.ctx.response;
  reachable(status < 500);
  if (status >= 500) event.preventDefault(); // a proxy's error page would replace the card, and end the asking
});
