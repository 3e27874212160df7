package fleet

import "time"

// SwapAlert notes what was last announced of a subject, and returns what had been until now, or "".
// A note lapses after keep, which noting the same again does not extend.
func (f *Fleet) SwapAlert(subject, state string, keep time.Duration) (previous string, err error) {
	c, err := f.live()
	if err != nil {
		return "", err
	}
	previous, err = c.run("swap", []string{versionKey, prefix + "alert:" + subject}, state, decimal(max(1, keep.Milliseconds()))).ToString()
	return previous, c.check(err)
}
