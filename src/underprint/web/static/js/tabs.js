// Moving between the jobs. The open one is named in the address, so Back and Forward work.

const tabs = [...document.querySelectorAll("[role=tab]")];
const idOf = (tab) => tab.getAttribute("aria-controls");

function show(id) {
  const chosen = tabs.find((tab) => idOf(tab) === id) ?? tabs[0];
  for (const tab of tabs) {
    const section = document.getElementById(idOf(tab));
    if (tab !== chosen && !section.hidden) section.dispatchEvent(new Event("leave"));
    section.hidden = tab !== chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    tab.setAttribute("aria-selected", tab === chosen);
  }
  document.title = `${chosen.textContent} · Underprint`;
  return chosen;
}

export function openJob(id) {
  // With the slash it names no element, so the browser does not scroll.
  if (document.getElementById(id).hidden) history.pushState(null, "", `#/${id}`);
  return show(id);
}

export function startTabs() {
  tabs.forEach((tab, index) => {
    tab.addEventListener("click", () => openJob(idOf(tab)));
    tab.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      openJob(idOf(tabs.at(next % tabs.length))).focus();
    });
  });
  const follow = () => show(location.hash.replace(/^#\/?/, ""));
  addEventListener("hashchange", follow);
  follow();
}
