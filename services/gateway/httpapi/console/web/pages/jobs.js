import { get, useLive } from "../api.js";
import { clock, number, plain, since, span, tierName } from "../format.js";
import { html, setParams, Shared, useContext } from "../ui.js";
import { Badge, Card, Choice, Empty, Heading, JobLink, Loaded, Table, Team } from "../widgets.js";

const limit = 50;

const common = [
  ["Job", (job) => html`<${JobLink} id=${job.id} />`],
  ["Name", (job) => html`<${JobLink} id=${job.id} name=${job.name} />`, "name"],
  ["Team", (job) => html`<${Team} name=${job.team} />`],
  ["User", (job) => job.user],
  ["GPUs", (job) => job.mig ?? number(job.gpus), "number"],
  ["Tier", (job) => tierName(job.tier)],
];

export const startsIn = (time) => (new Date(time) - Date.now() > 1000 ? `in ${span(new Date(time) - Date.now())}` : "now");

export const Marks = ({ job }) => html`
  ${job.borrowing && html`<${Badge} text="borrowing" tone="soft" />`}
  ${job.shares_with && html`<${Badge} text="shares its GPU" tone="soft" />`}
  ${job.flags?.map((flag) => html`<${Badge} text=${flag.kind} tone="bad" />`)}`;

const lists = {
  waiting: {
    title: "Waiting", query: { state: "pending", estimates: true }, none: ["Nothing waits", "Every job that was submitted has its GPUs."],
    columns: [
      ["Submitted", (job) => `${since(job.submitted)} ago`],
      ["Should start", (job) => (job.estimated_start ? startsIn(job.estimated_start) : html`<span class="soft">not in sight</span>`)],
      ["Why it waits", (job) => plain(job.reason), "prose"],
    ],
  },
  running: {
    title: "Running", query: { state: "running" }, none: ["Nothing runs", html`Press <kbd>n</kbd> to submit a job, or use <code>allot submit</code>.`],
    columns: [["Running for", (job) => since(job.started)], ["Nodes", (job) => nodeList(job.nodes)], ["", (job) => html`<${Marks} job=${job} />`, "prose"]],
  },
  all: {
    title: "Latest first", query: { all: true, newest: true }, none: ["No jobs", "None has been submitted that matches."],
    columns: [["State", (job) => html`<${Badge} text=${job.state} />`], ["Submitted", (job) => clock(job.submitted)], ["Reason", (job) => plain(job.reason), "prose"]],
  },
};

export const nodeList = (nodes = []) => nodes.slice(0, 4).join(", ") + (nodes.length > 4 ? ` and ${nodes.length - 4} more` : "");

export function JobsPage({ params }) {
  const { session, teams } = useContext(Shared);
  const { view = "", team = "", user = "", name = "" } = params;
  const set = (changes) => setParams({ ...changes, waiting: "", running: "", all: "" });
  return html`
    <${Heading} title="Jobs">
      <input type="search" aria-label="Name" placeholder="Name, then Enter" defaultValue=${name} onChange=${(e) => set({ name: e.target.value })} />
      <select aria-label="Team" value=${team} onChange=${(e) => set({ team: e.target.value })}>
        <option value="">All teams</option>${teams?.teams.map((t) => html`<option>${t.name}</option>`)}
      </select>
      <${Choice} label="Whose" options=${[["", "Everyone's"], [session.user, "Mine"]]} value=${user} onChange=${(user) => set({ user })} />
      <${Choice} label="Which" options=${[["", "Queue"], ["all", "History"]]} value=${view} onChange=${(view) => set({ view })} />
    <//>
    ${(view ? ["all"] : ["waiting", "running"]).map((list) => html`
      <${List} key=${list} list=${list} filter=${{ team, user, name: name && `*${name}*`, after: params[list] }} />`)}`;
}

// List keeps the id after which its page starts in a parameter of its own name.
function List({ list, filter }) {
  const { title, query, none, columns } = lists[list];
  const live = useLive(() => get("/jobs", { ...query, ...filter, limit }), [filter], { every: 2000 });
  const paging = html`
    ${filter.after && html`<button class="small" onClick=${() => setParams({ [list]: "" })}>First page</button>`}
    ${live.data?.more && html`<button class="small" onClick=${() => setParams({ [list]: live.data.jobs.at(-1).id })}>Next ${limit} →</button>`}`;
  return html`
    <${Card} title=${title} aside=${paging}>
      <${Loaded} from=${live}>${({ jobs }) => jobs.length
        ? html`<${Table} columns=${[...common, ...columns]} rows=${jobs} id=${(job) => job.id} />`
        : html`<${Empty} title=${none[0]}>${filter.team || filter.user || filter.name ? "At least, none that matches the filter." : none[1]}<//>`}
      <//>
    <//>`;
}
