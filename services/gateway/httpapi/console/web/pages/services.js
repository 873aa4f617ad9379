import { get, useLive } from "../api.js";
import { Steps } from "../charts.js";
import { useTeamColour } from "../colours.js";
import { millis, number, plain, span } from "../format.js";
import { html } from "../ui.js";
import { Badge, Card, Empty, Heading, JobLink, Legend, Loaded, Note, Table, Team } from "../widgets.js";

async function load() {
  const { services } = await get("/services");
  return Promise.all(services.map((service) => get(`/services/${service.name}`)));
}

export function ServicesPage() {
  return html`
    <${Heading} title="Inference services" />
    <${Loaded} from=${useLive(load, [], { rest: 1000 })}>${(services) => services.length
      ? services.map((service) => html`<${Service} key=${service.name} service=${service} />`)
      : html`<${Card}><${Empty} title="No services">
          A service holds only the GPUs that its traffic needs. Start one with <code>allot service apply service.yaml</code>.
        <//><//>`}
    <//>`;
}

const Service = ({ service: s }) => html`
  <${Card} title=${s.name} aside=${html`
    <span><${Team} name=${s.team} /></span>
    <span class="soft">demand ${number(s.demand)} · ${number(s.gpus)} GPUs · warm-up ${span(millis(s.warm_up))} · revision ${s.revision}</span>
    <${Badge} text=${s.deleting ? "deleting" : `${s.ready} of ${s.wanted} ready`} tone=${s.ready >= s.wanted && !s.deleting ? "good" : "warn"} />`}>
    ${[s.rollout, ...(s.alerts ?? [])].map((text) => html`<${Note} text=${text} />`)}
    <${Demand} service=${s} />
    ${s.replicas && html`
      <details open=${s.replicas.length <= 8}><summary>Replicas</summary>
        <${Table} rows=${s.replicas} id=${(r) => r.id} columns=${[
          ["Replica", (r) => html`<${JobLink} id=${r.id} />`], ["State", (r) => html`<${Badge} text=${r.state} />`], ["Node", (r) => r.node],
          ["Address", (r) => r.address], ["Revision", (r) => r.revision], ["", (r) => plain(r.reason), "prose"],
        ]} />
      </details>`}
  <//>`;

// Demand shows as much of the forecast as there is past. Replicas are drawn as the demand that they serve.
function Demand({ service: { team, past = [], curve = [], capacity } }) {
  const colour = useTeamColour()(team), now = Date.now();
  const reach = Math.max(60000, now - new Date(past[0]?.from ?? now - 3600000));
  const forecast = curve.map((level, i) => [Math.max(now, new Date(level.from)), +new Date(curve[i + 1]?.from ?? now + reach), level.replicas * capacity]);
  return html`
    <${Steps} label="Demand, and what the replicas serve" from=${now - reach} to=${now + reach} now=${now} height=${220} series=${[
      { colour, spans: past.map((step) => [step.from, step.until, step.demand]) },
      { colour: "var(--text)", line: true, spans: past.map((step) => [step.from, step.until, step.ready * capacity]) },
      { colour, line: true, dashed: true, spans: forecast.filter(([from, to]) => to > from && from < now + reach) },
    ]} />
    <${Legend} items=${[{ name: "demand", colour }, { name: "ready to serve", colour: "var(--text)" }, { name: "planned from the forecast", colour, hatched: true }]}>
      <span>One replica serves ${number(capacity)}.</span>
    <//>`;
}
