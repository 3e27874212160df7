// Package console tests the page at /ui in headless Chromium, against the real binary.
package console

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"proxyd/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// patience bounds every wait. Only a test that fails, or a very busy machine, comes near it.
const patience = time.Minute

// startBrowser returns the context of a Chromium that lasts as long as the test.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(harness.Program(t, "chromium")), chromedp.WindowSize(1280, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Env("TZ=Asia/Kolkata"), // not UTC, so that a time in the wrong zone shows
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// tab is a page of the browser. Its test fails if a script throws, or the browser blocks anything.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

func openTab(browser context.Context, t *testing.T, proxy *harness.Proxy) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// The browser also logs each refusal of the API, which the page is expected to show.
			if !strings.HasPrefix(message.Text, "Failed to load resource") && message.Type != chromedp.ConsoleDebug {
				t.Errorf("the browser says: %s: %s", message.Type, message.Text)
			}
		}
	})
	b := &tab{t, ctx, proxy.URL}
	// Tabs run side by side, and each must take itself for the one in front.
	b.send(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		return err
	})
	return b
}

func (b *tab) send(command func(context.Context, *chromedp.Target) error) {
	b.t.Helper()
	run(b, chromedp.Func(command))
}

// eval runs a script, and returns its value as text.
func (b *tab) eval(script string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("String("+script+")"))
}

func (b *tab) resize(width int64) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(width, 800))
}

// hide makes the page take itself for a tab in the background, or in front again.
func (b *tab) hide(hidden bool) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %t, configurable: true}).dispatchEvent(new Event("visibilitychange"))`, hidden))
}

// spot returns the middle of an element, once that is on the screen.
func (b *tab) spot(selector string) (x, y float64) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.checkVisibility()", selector), "true")
	point := run(b, chromedp.Evaluate[[]float64](fmt.Sprintf(`((e) => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return [box.left + box.width / 2, box.top + box.height / 2];
	})(document.querySelector(%q))`, selector)))
	return point[0], point[1]
}

func (b *tab) pointAt(selector string) {
	b.t.Helper()
	x, y := b.spot(selector)
	run(b, chromedp.MouseEvent("mouseMoved", x, y))
}

func (b *tab) tap(selector string) {
	b.t.Helper()
	x, y := b.spot(selector)
	for _, event := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}}, {Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		b.send(func(ctx context.Context, target *chromedp.Target) error {
			_, err := cdp.Call(ctx, target, input.DispatchTouchEvent, event)
			return err
		})
	}
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// visit goes to a route such as "seats". Only the first visit loads the page.
func (b *tab) visit(route string) {
	b.t.Helper()
	if address := b.url + "/ui#/" + route; strings.HasPrefix(run(b, chromedp.Location()), b.url) {
		run(b, chromedp.Evaluate[string](fmt.Sprintf("location.href = %q", address)))
	} else {
		run(b, chromedp.Navigate(address))
	}
}

// click aims again if the element has moved by the time of the click, as it does when a busy daemon is reported slow.
func (b *tab) click(selector string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		x, y := b.spot(selector)
		b.eval(fmt.Sprintf(`(window.missed = true, addEventListener("click", (event) => {
			window.missed = !event.target.closest(%q);
			if (missed) event.preventDefault(), event.stopPropagation();
		}, {capture: true, once: true}))`, selector))
		run(b, chromedp.MouseClickXY(x, y))
		if b.eval("window.missed") != "true" {
			return
		}
	}
	b.t.Fatalf("no click reaches %s", selector)
}

func (b *tab) focus(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf("((e) => (e?.focus(), e === document.activeElement))(document.querySelector(%q))", selector), "true")
}

func (b *tab) press(keys string) {
	b.t.Helper()
	run(b, chromedp.KeyEvent(keys))
}

// enter pastes text, which is far quicker than typing it, and presses Enter.
func (b *tab) enter(text string) {
	b.t.Helper()
	b.send(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, input.InsertText, input.InsertTextParams{Text: text})
		return err
	})
	b.press(kb.Enter)
}

func (b *tab) prefer(scheme string) {
	b.t.Helper()
	b.send(func(ctx context.Context, target *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	})
}

// await waits until the text of a script's value matches a regular expression whole, with runs of white space as one space.
func (b *tab) await(script, pattern string) {
	b.t.Helper()
	want := regexp.MustCompile("^(?:" + pattern + ")$")
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		got := strings.Join(strings.Fields(b.eval(script)), " ")
		if want.MatchString(got) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s\n  is %s\nwant %s", script, got, pattern)
		}
	}
}

// sees is await for the text of the visible elements that match a selector, with "; " between them.
func (b *tab) sees(selector, pattern string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join("; ")`, selector), pattern)
}

// fits checks that nothing makes the page, or a pane in it, scroll sideways.
func (b *tab) fits() {
	b.t.Helper()
	b.await(`[...document.querySelectorAll("html, .card")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.tagName + e.className)`, "")
}
