package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/test/rig"
)

// browser is a tab of headless Chromium. Its test fails if a page logs an error or asks another host for anything.
type browser struct {
	t   *testing.T
	ctx context.Context
	web string

	mu         sync.Mutex
	complaints []string
	// refusals are the HTTP statuses that the test means to provoke.
	refusals []int
}

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("CI"), "CI must install Chromium")
	t.Skip("Chromium is not installed")
	return ""
}

func (c webCluster) browse(refusals ...int) *browser {
	b := &browser{t: c.t, web: c.web, refusals: refusals}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(c.t)), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1400, 1000), chromedp.StartTimeout(rig.Patience),
		// No name or address but loopback's resolves, and nothing is looked for on the local network.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-features", "Translate,MediaRouter,DnsOverHttps,AutofillServerCommunication"))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(c.t.Context()), options...)
	ctx, leave := chromedp.NewContext(ctx, chromedp.WithListener(b.hear))
	b.ctx = ctx
	c.t.Cleanup(func() {
		if c.t.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
			c.t.Log("the page was", text)
		}
		leave()
		stop()
		b.mu.Lock()
		defer b.mu.Unlock()
		assert.Empty(c.t, b.complaints)
	})
	b.do()
	return b
}

func (b *browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	complain := func(text string) { b.complaints = append(b.complaints, text) }
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		text, _ := json.Marshal(e.ExceptionDetails)
		complain(string(text))
	case *runtime.EventConsoleAPICalled:
		text, _ := json.Marshal(e.Args)
		complain(string(text))
	case *log.EventEntryAdded: // which is also how a violation of the content security policy shows
		meant := slices.ContainsFunc(b.refusals, func(status int) bool { return strings.Contains(e.Entry.Text, fmt.Sprint("a status of ", status)) })
		if (e.Entry.Level == "error" || e.Entry.Level == "warning") && !meant {
			complain(e.Entry.Text + " " + e.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.web+"/") {
			complain("a request for " + e.Request.URL)
		}
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// evaluate runs JavaScript, into which the arguments go as literals.
func evaluate[T any](b *browser, format string, args ...string) T {
	b.t.Helper()
	for _, arg := range args {
		literal, _ := json.Marshal(arg)
		format = strings.Replace(format, "%s", string(literal), 1)
	}
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](format))
	require.NoError(b.t, err, format)
	return value
}

func (b *browser) await(condition string, args ...string) {
	b.t.Helper()
	rig.Eventually(b.t, fmt.Sprint(condition, args), func() bool { return evaluate[bool](b, "Boolean("+condition+")", args...) })
}

// load starts afresh, even where only the part after the # differs.
func (b *browser) load(url string) {
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// visit follows a link within the console.
func (b *browser) visit(place string) { evaluate[string](b, "location.hash = %s", "#/"+place) }

// shows waits until an element has some text, whatever its case.
func (b *browser) shows(selector, text string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll(%s)].some((e) => e.textContent.toLowerCase().includes(%s))", selector, strings.ToLower(text))
}

// button finds one by its name: in the open dialog, if there is one.
const button = `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("button")]
	.find((e) => (e.ariaLabel ?? e.textContent).trim().startsWith(%s) && !e.disabled)`

func (b *browser) has(name string) bool { return evaluate[bool](b, "Boolean("+button+")", name) }

func (b *browser) focus(element string, args ...string) {
	b.t.Helper()
	b.await("((e) => e && (e.focus(), e.select?.(), document.activeElement === e))("+element+")", args...)
}

func (b *browser) keys(keys string) { b.do(chromedp.KeyEvent(keys)) }

func (b *browser) press(name string) {
	b.t.Helper()
	b.focus(button, name)
	b.keys(kb.Enter)
}

func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.focus("document.querySelector(%s)", fmt.Sprintf("input[name=%s]", name))
	b.keys(text)
}

func (b *browser) signIn(token string) {
	user, password, _ := strings.Cut(token, ":")
	b.fill("user", user)
	b.fill("password", password)
	b.press("Sign in")
}

func (b *browser) awaitSignedIn() { b.await(button, "Sign out") }

func (c webCluster) browseAs(user string, refusals ...int) *browser {
	b := c.browse(refusals...)
	b.load(c.web)
	b.signIn(c.token(user))
	b.awaitSignedIn()
	return b
}

func TestTheBrowserReportsWhatAPageMustNotDo(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	b := c.browse()
	b.load(c.web)
	evaluate[int](b, `document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})),
		console.error("logged"), setTimeout(() => { throw new Error("thrown") })`)
	rig.Eventually(t, "it has heard all three", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		heard := strings.Join(b.complaints, "\n")
		if !strings.Contains(heard, "Content Security Policy") || !strings.Contains(heard, "logged") || !strings.Contains(heard, "thrown") {
			return false
		}
		b.complaints = nil
		return true
	})
	assert.False(t, evaluate[bool](b, "Boolean(window.ran)"))
}
