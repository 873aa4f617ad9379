import { call, get, useLive } from "../api.js";
import { Steps } from "../charts.js";
import { reasonColour, useTeamColour } from "../colours.js";
import { Dialog, useAction } from "../dialog.js";
import { clock, count, millis, money, number, percent, plain, sentence, span, sum, tierName, words } from "../format.js";
import { html, Shared, useContext, useRef, useState } from "../ui.js";
import { Badge, Bar, Card, Empty, Facts, Figures, Heading, JobLink, Legend, Loaded, Note, Team } from "../widgets.js";
import { Marks, nodeList, startsIn } from "./jobs.js";
import { Output } from "./output.js";
import { causes } from "./reports.js";

export function JobPage({ id }) {
  const live = useLive(() => Promise.all(["", "/why", "/timeline"].map((part) => get(`/jobs/${id}${part}`))), [id], { every: 2000 });
  return html`<${Loaded} from=${live}>${([job, why, timeline]) => html`
    <${Heading} title=${html`${plain(job.name)} <span class="soft">· job ${job.id}</span>`}>
      <span><${Badge} text=${job.state} /><${Marks} job=${job} /></span><${Actions} job=${job} why=${why} />
    <//>
    ${[...(why.warnings ?? []), ...(job.advice ?? [])].map((text) => html`<${Note} text=${text} />`)}
    <${Totals} job=${job} why=${why} />
    <div class="halves">
      <${Card} title=${job.state === "pending" ? "Why it waits" : "Where it stands"}><${Why} why=${why} /><${Waits} why=${why} /><//>
      <${Card} title="Timeline">
        <ol class="timeline" tabindex="0">${timeline.milestones.map((m) => html`<li><time>${clock(m.time)}</time>${sentence(m.text)}</li>`)}</ol>
      <//>
      <${Card} title="GPU utilization"><${Utilization} job=${job} timeline=${timeline} /><//>
      <${Card} title="Details"><${Details} job=${job} /><//>
    </div>
    <${Card} title="Output"><${Output} id=${job.id} /><//>`}
  <//>`;
}

function Actions({ job, why }) {
  const { session } = useContext(Shared);
  const [asking, ask] = useState(false), [run, error] = useAction();
  if (job.finished || job.kind === "inference" || !(session.admin || session.user === job.user || session.leads?.includes(job.team))) return null;
  const held = why.reason === "held";
  return html`
    ${job.flags?.some((flag) => flag.kind === "idle") && html`<button onClick=${() => run(() => call("POST", `/jobs/${job.id}/extend`))}>Keep it running</button>`}
    ${job.state === "pending" && html`<button onClick=${() => run(() => call("POST", "/jobs/change", { jobs: [job.id], hold: !held }))}>${held ? "Release" : "Hold"}</button>`}
    <button class="bad" onClick=${() => ask(true)}>Cancel job</button>
    <${Note} tone="bad" text=${error} />
    ${asking && html`
      <${Dialog} title="Cancel job ${job.id}?" confirm="Cancel the job" onSubmit=${() => call("DELETE", `/jobs/${job.id}`)} onClose=${() => ask(false)}>
        <p>${job.state === "pending" ? "It leaves the queue" : "It gets its signal and its grace"}, and does not run again.</p>
      <//>`}`;
}

function Totals({ job, why }) {
  const { data } = useLive(() => get("/usage", { by: "job", job: job.id, from: new Date(new Date(job.submitted) - 1000).toISOString() }), [job.id], { rest: 2000 });
  const bill = data?.rows[0];
  return html`<${Figures} items=${[
    ["GPUs", job.mig ?? number(job.gpus), nodeList(job.nodes)],
    ["Waited", span(millis(why.waited))],
    job.started && [job.attempt > 1 ? `Attempt ${job.attempt} ran` : "Ran", span(new Date(job.finished ?? Date.now()) - new Date(job.started)), job.progress && `${percent(job.progress)} done`],
    bill && ["GPU-hours", number(bill.gpu_hours), bill.credited_gpu_hours > 0 && `${number(bill.credited_gpu_hours)} credited`],
    bill && ["Cost", money(bill.cost, data.currency)],
  ]} />`;
}

export const Why = ({ why }) => html`
  <p id="why"><b>${sentence(why.summary || "it would start at once")}</b></p>
  ${why.evidence && html`<ul class="plain soft">${why.evidence.map((line) => html`<li>${sentence(line)}</li>`)}</ul>`}
  ${why.reason && html`<p>Estimated start: ${why.estimated_start ? `${clock(why.estimated_start)}, ${startsIn(why.estimated_start)}` : "none in sight"}.</p>`}
  ${why.advice && html`<div>To start sooner:<ul class="plain soft">${why.advice.map((line) => html`<li>${sentence(line)}</li>`)}</ul></div>`}`;

function Waits({ why }) {
  const parts = (why.waits ?? []).filter(({ time }) => millis(time) >= millis(why.waited) / 200).map(({ reason, time }) => ({ value: millis(time), colour: reasonColour(reason), label: `${words(reason)} ${span(millis(time))}` }));
  return parts.length > 0 && html`<h2>Its wait, by reason</h2><${Bar} parts=${parts} /><${Legend} items=${parts.map((part) => ({ ...part, name: part.label }))} />`;
}

// Utilization has the log's measurements, and after those what it has seen while the page was open.
function Utilization({ job, timeline }) {
  const colour = useTeamColour()(job.team), seen = useRef([]).current;
  const findings = useLive(() => get("/reports/efficiency", { job: job.id }), [job.id], { every: 30000, rest: 10000 }).data?.findings ?? [];
  if (timeline.now !== undefined && seen.at(-1)?.timeline !== timeline) {
    seen.push({ timeline, span: [Math.max(seen.at(-1)?.span[1] ?? 0, Date.now() - 3000), Date.now(), timeline.now] });
    seen.splice(0, seen.length - 1000);
  }
  const measured = (timeline.utilization ?? []).map((busy) => [+new Date(busy.from), +new Date(busy.to), busy.percent]);
  const spans = [...measured, ...seen.map((s) => s.span).filter(([, to]) => to > (measured.at(-1)?.[1] ?? 0))];
  if (spans.length === 0) {
    return html`<${Empty} title="No figures">${job.started ? "Its GPUs have reported none. Simulated GPUs never do." : "They appear once it runs."}<//>`;
  }
  const mean = sum(spans, ([from, to, busy]) => busy * (to - from)) / sum(spans, ([from, to]) => to - from);
  return html`
    <${Steps} label="Utilization, ${Math.round(mean)}% on average" from=${spans[0][0]} to=${Math.max(spans.at(-1)[1], spans[0][0] + (job.finished ? 1 : 60000))}
      series=${[{ colour, spans }]} most=${100} unit="%" height=${160} />
    ${findings.map((f) => html`<${Note} text="${causes[f.cause] ?? f.cause}: ${f.evidence}" />`)}`;
}

const quoted = (arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", `'\\''`)}'`);

const Details = ({ job }) => html`<${Facts} items=${[
  ["Team", html`<${Team} name=${job.team} />`], ["User", job.user], ["Project", plain(job.project)],
  ["Kind", `${job.kind}, tier ${tierName(job.tier)}, priority ${job.priority}`],
  ["Command", job.command && html`<code>${plain(job.command.map(quoted).join(" ").slice(0, 2000))}</code>`],
  ["Time limit", job.time_limit], ["Deadline", job.deadline && clock(job.deadline)],
  ["Expected runtime", !job.finished && job.runtime && `${span(millis(job.runtime.median))} (${span(millis(job.runtime.low))} to ${span(millis(job.runtime.high))})`],
  ["Preempted", job.preemptions && `${count(job.preemptions, "time")}, losing ${span(millis(job.work_lost))}`],
  ["Shares its GPU with", job.shares_with && html`<${JobLink} id=${job.shares_with} />`],
  ["Exit status", job.exit_code?.toString()], ["Justification", plain(job.justification)],
  ["Labels", Object.entries(job.labels ?? {}).map(([key, value]) => plain(`${key}=${value}`)).join(", ")],
  ["Tracker", /^https?:/i.test(job.link) && html`<a href=${job.link} rel="noreferrer">${plain(job.link)}</a>`],
]} />`;
