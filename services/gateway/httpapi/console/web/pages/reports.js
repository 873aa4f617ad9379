import { get, useLive } from "../api.js";
import { grey, palette, reasonColour } from "../colours.js";
import { millis, number, percent, plain, sentence, span, tierName, words } from "../format.js";
import { html, setParams } from "../ui.js";
import { Badge, Bar, Card, Choice, Empty, Heading, JobLink, Legend, Loaded, Table, Team } from "../widgets.js";
import { Month } from "./usage.js";

export const causes = {
  unused_gpus: "unused GPUs", input: "starved of input", cpu: "CPU-bound", network: "network",
  checkpoints: "checkpoint overhead", plateau: "no longer improving", unknown: "stalled, cause unknown",
};

const className = (c) => [c.team, c.kind, c.tier && `tier ${tierName(c.tier)}`, plain(c.model)].filter(Boolean).join(", ");
const classColumn = ["", (row) => (row.team ? html`<${Team} name=${row.team} />` : className(row) || html`<span class="soft">unknown</span>`), "name"];
const inTime = ({ met, missed }) => percent(Math.floor((100 * met) / (met + missed)) / 100);

export function ReportsPage({ params: { month, by = "team" } }) {
  const report = (name) => useLive(() => get(`/reports/${name}`, { month, by }), [month, by], { every: 10000, rest: 3000 });
  return html`
    <${Heading} title="Where the time goes">
      <${Choice} label="Group by" options=${["team", "kind", "tier", "model"].map((name) => [name])} value=${by} onChange=${(by) => setParams({ by })} />
      <${Month} month=${month} />
    <//>
    <${Loaded} from=${report("queue")}>${(queue) => html`<${Queue} report=${queue} />`}<//>
    <${Loaded} from=${report("efficiency")}>${(efficiency) => html`<${Efficiency} report=${efficiency} />`}<//>`;
}

function Queue({ report: { rows, total, objectives, rejections } }) {
  if (rows.length === 0) return html`<${Card} title="Waiting"><${Empty} title="No jobs">Your teams submitted none in this month.<//><//>`;
  const most = Math.max(...rows.map((row) => row.seconds));
  const part = ({ reason, seconds }) => ({ value: seconds, colour: reasonColour(reason), label: `${words(reason)} ${span(1000 * seconds)}` });
  const matters = ({ seconds }) => seconds >= most / 200;
  const wait = (name) => (row) => span(millis(row[name]));
  return html`
    <${Card} title="Waiting">
      <${Table} rows=${rows} columns=${[
        classColumn, ["All its waiting, by reason", (row) => html`<${Bar} whole=${most} parts=${(row.reasons ?? []).filter(matters).map(part)} />`, "wide"],
        ["Jobs", (row) => number(row.jobs), "number"], ["Median", wait("p50"), "number"], ["p90", wait("p90"), "number"], ["p99", wait("p99"), "number"],
        objectives && ["In time", inTime, "number"], ["Abandoned", (row) => row.abandoned, "number"], ["Rejected", (row) => row.rejected, "number"],
      ]} />
      <${Legend} items=${(total.reasons ?? []).filter(matters).map((r) => ({ colour: reasonColour(r.reason), name: `${words(r.reason)} ${percent(r.seconds / total.seconds)}` }))} />
    <//>
    ${(objectives || rejections) && html`<div class="halves">
      ${objectives && html`<${Card} title="Objectives"><${Table} rows=${objectives} columns=${[
        ["For", (o) => className(o) || "any job"], ["Objective", (o) => `${o.percent}% within ${o.wait}`], ["In time", inTime, "number"],
        ["", (o) => o.met + o.missed > 0 && html`<${Badge} text=${o.attained ? "met" : "missed"} />`, "number"],
      ]} /><//>`}
      ${rejections && html`<${Card} title="Rejections"><${Table} rows=${rejections} columns=${[["Jobs", (r) => r.jobs], ["Latest such reason", (r) => plain(r.reason), "prose"]]} /><//>`}
    </div>`}`;
}

const shares = [
  { name: "productive", colour: palette[2], of: (row) => row.productive },
  { name: "held and idle", colour: palette[1], of: (row) => row.measured - row.productive },
  { name: "not measured", colour: grey + "66", of: (row) => row.allocated - row.measured },
];

function Efficiency({ report: { rows, total, findings, more_findings: more } }) {
  if (rows.length === 0) return null;
  const most = Math.max(...rows.map((row) => row.allocated));
  const hours = (name) => (row) => number(row[name]);
  const bar = (row) => html`<${Bar} whole=${most} parts=${shares.map((s) => ({ ...s, value: s.of(row), label: `${s.name} ${number(s.of(row))}` }))} />`;
  return html`
    <${Card} title="Running, in GPU-hours">
      <${Table} rows=${rows} columns=${[
        classColumn, ["Allocated", bar, "wide"], ["", hours("allocated"), "number"], ["Productive", (row) => percent(row.productive / row.measured), "number"],
        ["Start-up", hours("startup"), "number"], ["Lost to preemption", hours("preempted"), "number"], ["Lost to failure", hours("failed"), "number"],
      ]} />
      <${Legend} items=${shares} />
    <//>
    <${Card} title="Likely causes of waste" aside=${more && html`<span class="soft">and ${number(more)} smaller</span>`}>${findings.length
      ? html`<${Table} rows=${findings} columns=${[
          ["Job", (f) => html`<${JobLink} id=${f.job} name=${f.name} />`, "name"], ["Team", (f) => html`<${Team} name=${f.team} />`],
          ["Cause", (f) => html`<${Badge} text=${causes[f.cause] ?? f.cause} />`], ["GPU-hours", hours("gpu_hours"), "number"], ["Evidence", (f) => sentence(f.evidence), "prose"],
        ]} />`
      : total.undiagnosed < total.allocated
        ? html`<${Empty} title="None found">Nothing is amiss in the ${number(total.allocated - total.undiagnosed)} GPU-hours that could be judged.<//>`
        : html`<${Empty} title="Cannot tell">These jobs were too short, or their GPUs gave no telemetry.<//>`}
    <//>`;
}
