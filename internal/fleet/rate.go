package fleet

import "time"

// TakeRequest takes one request from a rate that all nodes share, and returns zero; or how long until there is one to take.
func (f *Fleet) TakeRequest(name string, perMinute int, now time.Time) (time.Duration, error) {
	c, err := f.live()
	if err != nil {
		return 0, err
	}
	wait, err := c.run("allow", []string{versionKey, prefix + "rate:" + name}, millis(now), decimal(perMinute)).AsInt64()
	return time.Duration(wait) * time.Millisecond, c.check(err)
}
