import { get, useLive } from "../api.js";
import { Steps } from "../charts.js";
import { grey, palette, useTeamColour } from "../colours.js";
import { money, number, percent, plain, sum } from "../format.js";
import { html, setParams } from "../ui.js";
import { Badge, Bar, Card, Choice, Empty, Figures, Heading, Legend, Loaded, Table, Team } from "../widgets.js";

const groupings = ["team", "department", "project", "user", "service", "model"];
const shownRows = 100, slices = 30;

export function Month({ month = "" }) {
  const today = new Date();
  const earlier = Array.from({ length: 12 }, (_, i) => new Date(Date.UTC(today.getFullYear(), today.getMonth() - i - 1)).toISOString().slice(0, 7));
  return html`
    <select aria-label="Month" value=${month} onChange=${(e) => setParams({ month: e.target.value })}>
      <option value="">This month</option>${earlier.map((name) => html`<option>${name}</option>`)}
    </select>`;
}

export function UsagePage({ params: { month, by = "team" } }) {
  const live = useLive(() => get("/usage", { month, by }).then((usage) => ({ usage, by })), [month, by], { every: 10000, rest: 3000 });
  return html`
    <${Heading} title="Usage">
      <${Choice} label="Group by" options=${groupings.map((name) => [name])} value=${by} onChange=${(by) => setParams({ by })} /><${Month} month=${month} />
    <//>
    <${Loaded} from=${live}>${({ usage, by }) => {
      const total = (field) => sum(usage.rows, (row) => row[field]);
      return html`
        <${Figures} items=${[
          ["Cost", money(total("cost"), usage.currency)], ["GPU-hours", number(total("gpu_hours"))],
          ["Borrowed", percent(total("borrowed_gpu_hours") / total("gpu_hours"))],
          ["Productive", percent(total("productive_gpu_hours") / total("measured_gpu_hours")), total("measured_gpu_hours") ? "of measured hours" : "not measured"],
        ]} />
        ${usage.rows.length
          ? html`<${OverTime} usage=${usage} month=${month} /><${Rows} usage=${usage} by=${by} />`
          : html`<${Card}><${Empty} title="Nothing was used">No job of your teams held a GPU in this month.<//><//>`}
        <div class="halves"><${Capacity} cluster=${usage.cluster} />${usage.budgets && html`<${Budgets} usage=${usage} />`}</div>`;
    }}<//>`;
}

// loadSlices cuts up the month or, for a cluster that is younger, its latest hour or day.
async function loadSlices(usage) {
  const between = (from, to) => get("/usage", { from: new Date(from).toISOString(), to: new Date(to).toISOString() });
  const start = +new Date(usage.from), to = +new Date(usage.to);
  let from = start;
  for (const reach of [86400e3, 3600e3, 600e3]) {
    if (to - reach > start && !Number((await between(start, to - reach)).cluster?.capacity ?? 0)) from = to - reach;
  }
  const edge = (i) => Math.round(from + ((to - from) * i) / slices);
  return Promise.all(Array.from({ length: slices }, async (_, i) => ({ from: edge(i), to: edge(i + 1), rows: (await between(edge(i), edge(i + 1))).rows })));
}

function OverTime({ usage, month }) {
  const colour = useTeamColour();
  const live = useLive(() => get("/usage", { month }).then(loadSlices), [usage.from], { every: 30000, rest: 30000 });
  return html`
    <${Card} title="GPUs held, on average">
      <${Loaded} from=${live}>${(parts) => {
        const teams = [...new Set(parts.flatMap((part) => part.rows.map((row) => row.team)))].sort();
        const held = (part, wanted) => sum(part.rows.filter((row) => wanted(row.team)), (row) => row.gpu_hours) / ((part.to - part.from) / 3600e3);
        const series = teams.map((name) => ({
          name, colour: colour(name), gap: 1.5, spans: parts.map((part) => [part.from, part.to, held(part, (team) => team === name), held(part, (team) => team < name)]),
        }));
        return html`<${Steps} label="GPUs held by each team" from=${parts[0].from} to=${parts.at(-1).to} series=${series} /><${Legend} items=${series} />`;
      }}<//>
    <//>`;
}

function Rows({ usage, by }) {
  const colour = useTeamColour();
  const rows = usage.rows.toSorted((a, b) => b.gpu_hours - a.gpu_hours).slice(0, shownRows);
  const bar = (row) => html`<${Bar} whole=${rows[0].gpu_hours} parts=${[
    { value: row.gpu_hours - row.borrowed_gpu_hours, colour: row.team ? colour(row.team) : palette[0], label: "in the guarantee" },
    { value: row.borrowed_gpu_hours, colour: row.team ? colour(row.team) : palette[0], hatched: true, label: "borrowed" },
  ]} />`;
  return html`
    <${Card} title="By ${by}" aside=${usage.rows.length > shownRows && html`<span class="soft">The largest ${shownRows}; <code>allot usage</code> has all.</span>`}>
      <${Table} rows=${rows} columns=${[
        ["", (row) => (row.team ? html`<${Team} name=${row.team} />` : plain(row[by]) || html`<span class="soft">no ${by}</span>`), "name"], ["", bar, "wide"],
        ["GPU-hours", (row) => number(row.gpu_hours), "number"], ["Borrowed", (row) => number(row.borrowed_gpu_hours), "number"],
        ["Credited", (row) => number(row.credited_gpu_hours), "number"],
        ["Productive", (row) => percent(row.productive_gpu_hours / row.measured_gpu_hours), "number"],
        ["kWh", (row) => (row.energy_kwh === undefined ? "–" : number(row.energy_kwh)), "number"], ["Cost", (row) => money(row.cost, usage.currency), "number"],
      ]} />
    <//>`;
}

function Capacity({ cluster = {} }) {
  const parts = Object.entries({ billed: palette[0], credited: palette[1], idle: grey + "66", down: "var(--bad)" })
    .map(([kind, colour]) => ({ colour, value: cluster[kind], label: `${kind} ${number(cluster[kind] ?? 0)}` }));
  return html`
    <${Card} title="The whole cluster's ${number(cluster.capacity ?? 0)} GPU-hours">
      <${Bar} parts=${parts} /><${Legend} items=${parts.map((part) => ({ ...part, name: part.label }))} />
    <//>`;
}

const Budgets = ({ usage }) => html`
  <${Card} title="Budgets">
    <${Table} rows=${usage.budgets} columns=${[
      ["", (b) => html`<${Team} name=${b.team} /> ${plain(b.project)}`],
      ["", (b) => html`<${Bar} whole=${b.monthly} parts=${[{ value: b.spent, colour: b.alerted ? "var(--warn)" : palette[2], label: percent(b.spent / b.monthly) }]} />`, "wide"],
      ["Spent", (b) => `${money(b.spent, usage.currency)} of ${money(b.monthly, usage.currency)}`, "number"],
      ["", (b) => b.stopped && html`<${Badge} text="new jobs wait" tone="bad" />`],
    ]} />
  <//>`;
