package console

import (
	"os/exec"
	"strconv"

	"proxyd/e2e/harness"
)

func aFrozenDaemonIsSoonReported(w *world) {
	signal := func(name string) {
		w.t.Helper()
		if err := exec.Command(harness.Program(w.t, "sh"), "-c", "kill -"+name+" "+strconv.Itoa(w.proxy.PID())).Run(); err != nil {
			w.t.Fatal(err)
		}
	}
	w.flood(40)
	w.resize(380)
	w.visit("")
	w.await(`(scrollTo(0, 1000), scrollY)`, "1000")
	w.sees("#health", "Healthy")

	// A call that had timed out would read Unreachable.
	signal("STOP")
	w.sees("#health, #outage", "Not answering; proxyd is slow to answer, or frozen. This is how things stood at .*")
	w.await(`((box) => scrollY > 900 && box.top > 0 && box.bottom < innerHeight)(document.querySelector("#outage").getBoundingClientRect())`, "true")
	signal("CONT")
	w.sees("#health, .alert", "Healthy")
}
