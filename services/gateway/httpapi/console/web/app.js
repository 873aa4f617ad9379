// The frame around the pages: signing in, the navigation, the theme and the keys.

import { call, get, setToken, token, useChanges, useLive } from "./api.js";
import { Dialog, useAction } from "./dialog.js";
import { GridPage } from "./pages/grid.js";
import { JobPage } from "./pages/job.js";
import { JobsPage } from "./pages/jobs.js";
import { NodesPage } from "./pages/nodes.js";
import { ReportsPage } from "./pages/reports.js";
import { ServicesPage } from "./pages/services.js";
import { SignIn } from "./pages/sign-in.js";
import { SubmitDialog } from "./pages/submit.js";
import { TeamsPage } from "./pages/teams.js";
import { UsagePage } from "./pages/usage.js";
import { html, place, render, Shared, useEffect, useState } from "./ui.js";
import { Empty, Facts, Loaded, Note } from "./widgets.js";

const pages = {
  grid: GridPage, jobs: (props) => html`<${props.id ? JobPage : JobsPage} ...${props} />`, teams: TeamsPage,
  services: ServicesPage, nodes: NodesPage, usage: UsagePage, reports: ReportsPage,
};
const title = (page) => page[0].toUpperCase() + page.slice(1);
const Missing = () => html`<${Empty} title="There is no such page"><a href="#/">Go to the grid</a><//>`;

function setTheme(theme) {
  if (theme) localStorage.setItem("theme", (document.documentElement.dataset.theme = theme));
}

function flipTheme() {
  const dark = (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  setTheme(dark ? "light" : "dark");
}

function useEvent(name, listener) {
  useEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  });
}

function App() {
  const [, redraw] = useState();
  useEvent("hashchange", () => redraw({}));
  useEvent("token", () => redraw({}));
  const here = place();
  if (!token() || here.page === "sign-in") return html`<${SignIn} code=${here.page === "sign-in" && here.id} />`;
  return html`<${Frame} key=${token()} here=${here} />`;
}

function Frame({ here }) {
  const [dialog, open] = useState(), [submitted, tell] = useState();
  const connected = useChanges(), [run, stillIn, leaving] = useAction();
  const signOut = () => run(() => call("DELETE", "/session").then(() => setToken(null)));
  const live = useLive(() => Promise.all([get("/session"), get("/teams")]), [], { rest: 1000 });
  const [session, teams] = live.data ?? [], Page = Object.hasOwn(pages, here.page) ? pages[here.page] : Missing;
  const close = () => open(), submit = () => open("submit");
  useEffect(() => {
    document.title = `${title(here.page)} ${here.id ?? ""} · allot`;
    tell();
  }, [here.page, here.id]);
  useEvent("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea, dialog")) return;
    const page = Object.keys(pages)[event.key - 1];
    const act = page ? () => (location.hash = `#/${page}`) : { n: submit, t: flipTheme, "?": () => open("keys") }[event.key];
    if (act) {
      event.preventDefault();
      act();
    }
  });
  return html`
    <header class="top">
      <a class="brand" href="#/"><img src="console/icon.svg" alt="" />allot</a>
      <nav aria-label="Pages">${Object.keys(pages).map((page) => html`<a href="#/${page}" aria-current=${page === here.page ? "page" : undefined}>${title(page)}</a>`)}</nav>
      <span class="pulse ${connected ? "good" : "bad"}" role="status">${connected ? "Live" : "Reconnecting"}</span>
      <button class="quiet" onClick=${flipTheme} aria-label="Switch between light and dark">◐</button>
      <button class="quiet" onClick=${() => open("keys")} aria-label="Keyboard shortcuts">?</button>
      <button class="quiet" disabled=${leaving} onClick=${signOut}>Sign out ${session?.user}</button>
      <button class="primary" onClick=${submit}>Submit a job</button>
    </header>
    <main>
      <${Note} tone="bad" text=${stillIn && `you are still signed in: ${stillIn}`} />
      <${Loaded} from=${live}>${() => html`
        <${Shared.Provider} value=${{ session, teams, submit, tell }}>
          <${Note} text=${teams.pause.paused && `scheduling is paused${teams.pause.note ? ": " + teams.pause.note : ""}`} />
          ${submitted && html`
            <div class="row note good" role="status">
              <span class="grow"><a href="#/jobs/${submitted.job}">Job ${submitted.job}</a> is submitted.</span>
              <button class="small quiet" onClick=${() => tell()}>Dismiss</button>
            </div>
            ${submitted.notes.map((text) => html`<${Note} text=${text} />`)}`}
          <${Page} key=${here.page + here.id} id=${here.id && encodeURIComponent(here.id)} params=${here.params} />
          ${dialog === "submit" && html`<${SubmitDialog} onClose=${close} />`}
          ${dialog === "keys" && html`<${Keys} onClose=${close} />`}
        <//>`}
      <//>
    </main>`;
}

const Keys = ({ onClose }) => html`
  <${Dialog} title="Keys" onClose=${onClose}>
    <${Facts} items=${[
      ["1 to 7", "Go to a page"], ["n", "Submit a job"], ["t", "Light or dark"], ["Arrows, Enter", "Move about the grid once Tab has reached it, and open"], ["Esc", "Close a dialog"],
    ].map(([key, does]) => [html`<kbd>${key}</kbd>`, does])} />
  <//>`;

setTheme(localStorage.getItem("theme"));
render(html`<${App} />`, document.getElementById("app"));
