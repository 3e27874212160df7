package fleet

import "time"

// SharedCooldowns is SharedCooldown for every key. The map must not be changed.
func (f *Fleet) SharedCooldowns() map[string]time.Time { return f.cooldowns.all() }
