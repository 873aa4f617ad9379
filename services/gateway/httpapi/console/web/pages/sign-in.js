import { call, setToken } from "../api.js";
import { Field, useAction } from "../dialog.js";
import { html, useEffect } from "../ui.js";
import { Card, Note } from "../widgets.js";

// SignIn redeems the code of a link, if it has one.
export function SignIn({ code }) {
  const [run, error, busy] = useAction();
  useEffect(() => {
    if (code) run(async () => enter(await call("POST", "/links/redeem", undefined, code)));
  }, [code]);
  function enter({ token }, lasting) {
    setToken(token, lasting);
    if (code) location.replace("#/");
  }
  function onSubmit(event) {
    event.preventDefault();
    const form = new FormData(event.target), token = `${form.get("user").trim()}:${form.get("password").trim()}`;
    const lasting = form.has("lasting");
    run(async () => enter(await call("POST", "/session", { lasting }, token), lasting));
  }
  return html`
    <form class="sign-in" onSubmit=${onSubmit}>
      <${Card}>
        <h1 class="brand"><img src="console/icon.svg" alt="" />allot</h1>
        <${Field} label="User" name="user" autocomplete="username" required autofocus />
        <${Field} label="Password" name="password" type="password" autocomplete="current-password" required />
        <label><input type="checkbox" name="lasting" /> Stay signed in here for 7 days</label>
        <${Note} tone="bad" text=${error} />
        <button class="primary" disabled=${busy}>Sign in</button>
        <p class="soft">Both are in your <code>ALLOT_URL</code>. Or run <code>allot console</code> for a link that signs you in.</p>
      <//>
    </form>`;
}
